// A process with one thread appends without a lock. Signals land all over that code, and their handler appends too.
// RUN: %bailey-cc -O2 %s -o %t
// RUN: %bailey run --stats -- %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// RUN: %bailey run --stats --no-fast-path -- %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// CHECK: sent [[#SENT:]]
// CHECK: counted calls [[#SENT]]{{$}}
#include "../support/ordinary.h"

#include <bailey/monitor.h>
#include <signal.h>
#include <sys/time.h>

enum { SIGNALS = 2000, MICROSECONDS_BETWEEN = 50 };

static volatile sig_atomic_t handled;

static void set_timer(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, MICROSECONDS_BETWEEN}}, NULL);
}

static void on_tick(int number) {
    struct job job;
    init_job(&job, handled);
    run_job(&job);
    bailey_send(BAILEY_CHANNEL_CALLS, 1);
    if (++handled < SIGNALS)
        set_timer();
}

int main(void) {
    signal(SIGALRM, on_tick);
    set_timer();
    long sent = 0;
    for (; handled < SIGNALS; sent++)
        bailey_send(BAILEY_CHANNEL_CALLS, 1);
    printf("sent %ld\n", sent + handled);
}
