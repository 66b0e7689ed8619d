// A program that shuts other processes out of its memory is still checked, and so are its children.
// RUN: %gcc -O0 %s -o %t
// RUN: unprivileged=$(test $(id -u) != 0 || echo setpriv --bounding-set=-all --inh-caps=-all)
// RUN: %t | grep diverted
// RUN: { $unprivileged %paths -- %t 2>&1 || true; } | FileCheck %s --implicit-check-not=diverted
// CHECK: dumpable 0
// CHECK: bailey: path:
// CHECK: child 134
#include "paths.h"
#include <sys/prctl.h>

OPAQUE static void overflow(void) {
    DIVERT_RETURN(leave_marker);
}

int main(void) {
    prctl(PR_SET_DUMPABLE, 0);
    pid_t child = fork();
    if (child == 0) {
        dprintf(1, "dumpable %d\n", prctl(PR_GET_DUMPABLE) + CHECK_PATH());
        overflow();
    }
    printf("child %d\n", status_of(child));
    return 0;
}
