// An overflow of a local cannot reach a return address.
// RUN: %plain -w -fno-stack-protector %s %S/Inputs/show.c -o %t.plain && %t.plain | grep diverted
// RUN: %confined -O0 && %t | FileCheck %s && %confined -O2 && %t | FileCheck %s
// CHECK-NOT: diverted
// CHECK: returned
#include "Inputs/show.h"

#include <unistd.h>

static void diverted(void) {
    _exit(write(STDOUT_FILENO, "diverted\n", 9) != 9);
}

OPAQUE void fill(void (**slots)(void), int count) {
    while (count--)
        slots[count] = diverted;
}

OPAQUE void overflow(void) {
    void (*slots[2])(void);
    fill(slots, 8);
}

int main(void) {
    void (*room[16])(void);
    fill(room, 16);
    overflow();
    show("returned", 1);
}
