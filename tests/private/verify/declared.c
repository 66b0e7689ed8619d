// bailey verify rejects code that could leak, unless the file says that it may.
// RUN: rm -rf %t && mkdir %t && cd %t && echo 'int helper(void) { return 1; }' > helper.c
// RUN: %bailey-cc -fbailey-private -DALLOWED=BAILEY_MAY_BRANCH -c %s -o allowed.o
//
// RUN: %bailey-cc allowed.o helper.c -o missed && not %bailey verify missed | FileCheck %s --check-prefix=MISSED
// MISSED: helper at {{.*}} neither confined nor declared trusted
// RUN: %bailey-cc -Dhelper=__helper allowed.o helper.c -o reserved && not %bailey verify reserved | grep '__helper at'
// RUN: strip missed && not %bailey verify missed | grep 'neither confined'
// RUN: %bailey-cc -fbailey-trusted allowed.o helper.c -o trusted && %bailey verify trusted | FileCheck %s
// CHECK: accepted
// CHECK: functions that branch on private data:
// CHECK-NEXT: react
// CHECK: helper
// RUN: strip trusted && %bailey verify trusted
// RUN: %plain -c helper.c && objcopy --rename-section .text=bailey_trusted helper.o
// RUN: %bailey-cc allowed.o helper.o -o renamed && %bailey verify renamed | FileCheck %s
//
// RUN: %bailey-cc -fbailey-private -Wno-bailey-private-branch %s -o branches
// RUN: not %bailey verify branches | FileCheck %s --check-prefix=BRANCHES && %bailey verify --allow-branches branches
// BRANCHES: react at {{.*}} branches on private data
// RUN: ./branches | grep -x MARKER
#include <bailey/private.h>
#include <stdio.h>

#ifndef ALLOWED
#define ALLOWED
#endif

BAILEY_PRIVATE int secret = 1;

ALLOWED void react(void) {
    if (secret)
        puts("MARKER");
}

int main(void) {
    react();
    return 0;
}
