// A repeat makes no system call, even with threads, and a child that skips fork's handlers still counts for itself.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: BAILEY_OPTIONS=on_violation=log %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// CHECK-COUNT-2: bailey: function-pointer: overwritten before a call in greet
// CHECK-NOT: killed
// CHECK: repeated
// CHECK: bailey: repeats: 2 times in all
#define _GNU_SOURCE
#include "../faults/Inputs/fault.h"

#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void quiet(void) {}

static void *idle(void *unused) {
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    struct session session = {"a", intended};
    write_word(session.name, sizeof session.name, (uintptr_t)quiet);
    greet(&session);
    greet(&session);
    if (_Fork() == 0) {
        greet(&session);
        // From here any call but read, write and exit kills the process.
        if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0)
            _exit(1);
        for (int round = 0; round < 100; round++)
            greet(&session);
        syscall(SYS_exit, 0);
    }
    int status = 0;
    wait(&status);
    mark(status ? "killed" : "repeated");
}
