// Under records=pkey a check makes no call, and works wherever the kernel has closed the key: in a handler, in one that
// libc never saw, and in the clean-ups of a cancelled thread that blocks every signal.
// RUN: %bailey-cc -O2 -fbailey-returns=split -I%support %s -o %t -pthread -Wl,--wrap=__bailey_check_call
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %t | FileCheck %s
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t | FileCheck %s
// CHECK: 4 calls, 0 through the runtime
#include "ordinary.h"
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct job job;
static volatile int calls, slow_checks;

__attribute__((preserve_most)) uintptr_t __wrap___bailey_check_call(uintptr_t slot, uintptr_t value, const char *site) {
    slow_checks++;
    return value;
}

static void call(void *unused) {
    calls += run_job(&job) == 16;
}

static void on_signal(int number) {
    call(NULL);
}

static void *wait_for_cancellation(void *unused) {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_cleanup_push(call, NULL);
    for (;;)
        pause();
    pthread_cleanup_pop(0);
    return unused;
}

static long set_action_unseen(int number, const uintptr_t *action, uintptr_t *old) {
    long result = SYS_rt_sigaction;
    register long size __asm__("r10") = 8;
    __asm__ volatile("syscall" : "+a"(result) : "D"(number), "S"(action), "d"(old), "r"(size) : "rcx", "r11", "memory");
    return result;
}

int main(void) {
    init_job(&job, 1);
    call(NULL);
    signal(SIGUSR1, on_signal);
    raise(SIGUSR1);

    uintptr_t action[4] = {0};
    REQUIRE(set_action_unseen(SIGUSR1, NULL, action) == 0);
    action[0] = (uintptr_t)on_signal;
    REQUIRE(set_action_unseen(SIGUSR2, action, NULL) == 0);
    raise(SIGUSR2);

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, wait_for_cancellation, NULL) == 0);
    usleep(50000);
    REQUIRE(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    printf("%d calls, %d through the runtime\n", calls, slow_checks);
    return 0;
}
