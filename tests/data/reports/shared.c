// Checked data in shared memory cannot be checked, and the first change that is let through says so.
// RUN: %bailey-cc -O2 %s -o %t && %t 2>&1 | FileCheck %s
// RUN: %bailey-cc -O0 -static %s -o %t && %t 2>&1 | FileCheck %s
// CHECK-NOT: bailey:
// CHECK: stored 1
// CHECK-NEXT: bailey: checked data in shared memory has changed, and is not checked there
// CHECK-NEXT: changed 6, own 1
// CHECK-NEXT: copied 6
#include <bailey/data.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct session {
    BAILEY_CHECKED int level;
};

int main(void) {
    struct session *shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct session own = {1};
    *shared = own;
    fprintf(stderr, "stored %d\n", shared->level);
    if (fork() == 0) {
        shared->level = own.level += 5;
        _exit(0);
    }
    int status = -1;
    wait(&status);
    fprintf(stderr, "changed %d, own %d\n", shared->level, own.level);
    own = *shared;
    fprintf(stderr, "copied %d\n", own.level);
    return status != 0;
}
