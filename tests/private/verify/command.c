// What `bailey verify` prints, and its exit status.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %bailey-cc -fbailey-trusted -c %S/Inputs/trusted.c
// RUN: %bailey-cc -fbailey-private -Wno-bailey-private-branch -O2 -c %s
// RUN: echo 'int in_library(void) { return 0; }' | %bailey-cc -fbailey-private -shared -fPIC -xc - -o libother.so
// RUN: %bailey-cc command.o trusted.o libother.so -o program
// RUN: %bailey verify libother.so | FileCheck %s --check-prefix=LIBRARY
// LIBRARY: libother.so: accepted
// LIBRARY: trusted functions: none
//
// RUN: %bailey verify --allow-branches program | FileCheck %s
// CHECK: program: accepted, {{[0-9]+}} functions checked
// CHECK: trusted functions:
// CHECK-NEXT: read_secret: void read_secret({{.*}}BAILEY_PRIVATE{{.*}})
// CHECK: called in other files, which need verifying too:
// CHECK-NEXT: in_library
// CHECK-EMPTY:
// CHECK-NEXT: functions that branch on private data:
// CHECK-NEXT: tell
// CHECK-EMPTY:
// CHECK-NEXT: trusted and start-up code, which is not checked:
// CHECK: read_secret
//
// RUN: llvm-strip program -o stripped && %bailey verify --allow-branches stripped | FileCheck %s --check-prefix=STRIPPED
// STRIPPED: function 0x{{[0-9a-f]+}}: void read_secret(
// STRIPPED: tell
//
// The run path's length moves the code within its page.
// RUN: for length in $(seq 0 16 400); do \
// RUN:     %bailey-cc -fuse-ld=lld -Wl,--gc-sections,-z,pack-relative-relocs,-rpath,/$(seq -s x 999 | head -c $length) \
// RUN:         command.o trusted.o libother.so -o by-lld && %bailey verify --allow-branches by-lld || exit 1; \
// RUN: done
//
// RUN: %plain %s %S/Inputs/trusted.c libother.so -Wl,--allow-shlib-undefined -o plain
// RUN: %bailey-cc -fbailey-trusted %s trusted.o libother.so -o hardened
// RUN: for file in plain hardened; do \
// RUN:     { %bailey verify $file || echo "status $?"; } | FileCheck %s --check-prefix=PLAIN || exit 1; \
// RUN: done
// PLAIN: rejected
// PLAIN-NEXT: it has no code that was built with -fbailey-private
// PLAIN-NEXT: status 1
//
// RUN: head -c 5000 program >short && touch empty
// RUN: for file in short empty %s command.o missing .; do %bailey verify $file 2>&1 || echo "status $?"; done \
// RUN:     | FileCheck %s --check-prefix=UNUSABLE
// UNUSABLE: bailey: short: truncated or damaged:
// UNUSABLE-NEXT: status 2
// UNUSABLE-NEXT: bailey: empty: not an ELF file
// UNUSABLE-NEXT: status 2
// UNUSABLE-NEXT: command.c: not an ELF file
// UNUSABLE-NEXT: status 2
// UNUSABLE-NEXT: bailey: command.o: it is an object file; verify the linked program or library
// UNUSABLE-NEXT: status 2
// UNUSABLE-NEXT: bailey: missing: cannot read it:
// UNUSABLE-NEXT: status 2
// UNUSABLE-NEXT: bailey: .: it is a directory, not a regular file
// UNUSABLE-NEXT: status 2
#include "Inputs/trusted.h"

#include <stdio.h>

int in_library(void);

__attribute__((noinline)) void tell(BAILEY_PRIVATE const char *secret) {
    if (*secret)
        puts("there is one");
}

int main(void) {
    char secret[16];
    read_secret(secret, sizeof secret);
    tell(secret);
    return in_library();
}
