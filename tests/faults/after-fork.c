// A child is stopped by the records that it inherits, and its death leaves the parent's slot alone.
// RUN: %plain -O2 %s -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 %s -o %t && %t 2>&1 | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: bailey: function-pointer:
// CHECK: child aborted
// CHECK-NEXT: intended
#include "Inputs/fault.h"

#include <sys/wait.h>

int main(void) {
    struct session session = {"a", intended};
    if (fork() == 0) {
        overflow(&session);
        greet(&session);
        return 0;
    }
    int status = 0;
    wait(&status);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT)
        mark("child aborted");
    greet(&session);
}
