// A slot that realloc has moved is still exact.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

int main(void) {
    struct session *sessions = malloc(sizeof *sessions);
    sessions->greet = intended;
    volatile uintptr_t old_address = (uintptr_t)sessions;
    sessions = realloc(sessions, 1 << 20);
    if ((uintptr_t)sessions == old_address)
        return 1;
    greet(sessions);
    overflow(sessions);
    greet(sessions);
}
