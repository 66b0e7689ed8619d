// The found value is described as well as it can be: a libc function, a place inside a function, or only a number.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %aborts %t libc | FileCheck %s --check-prefix=LIBC
// RUN: %aborts %t middle | FileCheck %s --check-prefix=MIDDLE
// RUN: %aborts %t number | FileCheck %s --check-prefix=NUMBER
// LIBC: found {{.*}}getpid (libc.so.6 + 0x{{[0-9a-f]+}})
// MIDDLE: found diverted{{.*}} + 0x1
// NUMBER: found 0x4141414141414141
#include "../faults/Inputs/fault.h"

int main(int argc, char **argv) {
    struct session session = {"a", intended};
    uintptr_t word = 0x4141414141414141;
    if (strcmp(argv[argc - 1], "libc") == 0)
        word = (uintptr_t)getpid;
    if (strcmp(argv[argc - 1], "middle") == 0)
        word = (uintptr_t)diverted + 1;
    write_word(session.name, sizeof session.name, word);
    greet(&session);
}
