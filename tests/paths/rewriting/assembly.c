// Code that keeps to no convention, or leaves no room for stubs, works as before, even with a timer running.
// RUN: %gcc -O2 %s %S/Inputs/unusual.s -o %t && %t
// RUN: %paths --stats -- %t 2>&1 | FileCheck %s
// CHECK: violations 0
// CHECK: bytes among code left as data {{[1-9]}}
// CHECK: harmless traps {{[1-9]}}
#include "paths.h"
#include <signal.h>
#include <sys/time.h>

long keep_all_across_call(void), keep_all_across_pointer(void), keep_all_across_table(void), carry_as_result(void);
long count_with_loop(long), skip_lock(long), call_in_a_row(void), pop_arguments(void), read_table(long);
long enter_crowd(long);

static volatile sig_atomic_t ticks;

static void tick(int number) {
    ticks += call_in_a_row() == 40 && keep_all_across_pointer() == 45;
}

int main(void) {
    for (long index = 0; index < 40; index++)
        REQUIRE(enter_crowd(index) == 1 && CHECK_PATH() == 0);
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    for (long round = 0; ticks < 150; round++) {
        REQUIRE(keep_all_across_call() == 45 && keep_all_across_pointer() == 45 && keep_all_across_table() == 46);
        REQUIRE(carry_as_result() == 1 && count_with_loop(0) == 0 && count_with_loop(5) == 5);
        REQUIRE(skip_lock(0) == 1 && skip_lock(1) == 1 && pop_arguments() == 3 && read_table(1) == -1);
        if (round % 4096 == 0)
            CHECK_PATH();
    }
    return 0;
}
