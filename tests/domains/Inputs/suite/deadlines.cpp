#include "suite.h"

#include <poll.h>
#include <time.h>

static bailey_domain *create_limited(unsigned long microseconds) {
    return create_with({.deadline_us = microseconds});
}

static void spin() {
    while (opaque(true)) {
    }
}

RECOVERS(a_call_that_runs_too_long_is_rolled_back, ANY) {
    static Latch never;
    static pthread_mutex_t held = PTHREAD_MUTEX_INITIALIZER;
    static char lent;
    pthread_mutex_lock(&held);
    void (*const ways_to_stall[])() = {
        spin,
        [] { never.wait(); },
        [] { sleep(1000); },
        [] { pthread_mutex_lock(&held); },
        [] {
            while (opaque(true))
                free(allocate(100));
        },
        [] {
            while (opaque(true))
                close(dup(STDERR_FILENO));
        },
        [] {
            while (opaque(true))
                poke(&lent);
        },
        [] {
            for (bailey_domain *child = create(); opaque(true);)
                call(child, [] {});
        },
        [] { call(create(), spin); },
    };
    bailey_domain *domain = create_limited(2000);
    int next = lowest_free_descriptor();
    for (int round = 0; round < 5; round++)
        for (auto stall : ways_to_stall)
            rolls_back(domain, BAILEY_FAULT_DEADLINE, stall, {loan(lent)});
    EXPECT(!lent && lowest_free_descriptor() == next);
}

WORKS(a_deadline_leaves_other_calls_and_the_caller_alone, ANY) {
    bailey_domain *domain = create_limited(500000), *unlimited = create();
    inside(domain, [] {});
    const timespec longer = {0, 600000000};
    inside(unlimited, [&] { EXPECT_IS(0, nanosleep(&longer, nullptr)); });
    inside(domain, [] { usleep(1000); });
}

RECOVERS(a_childs_deadline_does_not_end_its_parent, ANY) {
    inside(create_limited(50000000), [] {
        rolls_back(create_limited(1000), BAILEY_FAULT_DEADLINE, spin);
        EXPECT_IS(0, usleep(5000));
    });
}

RECOVERS(each_thread_and_each_fork_has_its_own_timer, ANY) {
    bailey_domain *domain = create_limited(1000);
    auto overrun = [=] { rolls_back(domain, BAILEY_FAULT_DEADLINE, spin); };
    overrun();
    in_thread(overrun);
    pid_t child = fork();
    if (child == 0)
        overrun(), _exit(0);
    expect_clean_exit(child);
}

RECOVERS(a_wait_with_its_own_mask_is_ended_too, PKEY) {
    static sigset_t all;
    sigfillset(&all);
    void (*const ways_to_wait[])() = {
        [] { sigsuspend(&all); },
        [] { sigwaitinfo(&all, nullptr); },
        [] { pselect(0, nullptr, nullptr, nullptr, nullptr, &all); },
        [] { ppoll(nullptr, 0, nullptr, &all); },
    };
    for (auto wait : ways_to_wait)
        rolls_back(create_limited(2000), BAILEY_FAULT_DEADLINE, wait);
}
