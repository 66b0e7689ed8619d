// Threads and fork.
#include "suite.h"

// Keeps another thread inside a domain while `meanwhile` runs.
template <typename F> static void while_running(bailey_domain *domain, Loans loans, F meanwhile) {
    Latch entered, released;
    auto occupy = [&] { inside(domain, [&] { entered.open(), released.wait(); }, loans); };
    pthread_t thread = start_thread(occupy);
    entered.wait();
    meanwhile();
    released.open();
    pthread_join(thread, nullptr);
}

WORKS(a_running_domain_is_busy, ANY) {
    bailey_domain *domain = create();
    while_running(domain, {}, [=] {
        EXPECT_IS(-EBUSY, call(domain, diverted));
        EXPECT_IS(-EBUSY, bailey_domain_reset(domain));
        EXPECT_IS(-EBUSY, bailey_domain_merge(domain));
        errno = 0;
        bailey_domain_destroy(domain);
        EXPECT_IS(EBUSY, errno);
        EXPECT(!bailey_domain_current());
    });
    inside(domain, [] {});
}

RECOVERS(other_threads_keep_their_own_rights, ANY) {
    static Pages<Bytes> page;
    bailey_domain *other = create();
    while_running(create(), {loan(page)}, [=] {
        poke(&forbidden, 0);
        free(allocate(8));
        poke(page.bytes, peek(page.bytes));
        EXPECT_IS(0, inside(other, [] { return peek(page.bytes); }));
        cannot_write(other, page.bytes);
    });
}

WORKS(a_page_stays_readable_while_its_loans_come_and_go, ANY) {
    static Pages<Bytes> page;
    static volatile bool finished;
    auto read = [] {
        inside(create(), [] {
            while (!finished)
                peek(page.bytes);
        });
    };
    bailey_domain *domain = create(BAILEY_DOMAIN_TRANSIENT);
    pthread_t thread = start_thread(read);
    for (int round = 0; round < 30; round++)
        inside(domain, [] { inside(create(), [] {}, {loan(page)}); }, {loan(page)});
    finished = true;
    pthread_join(thread, nullptr);
}

DIES(another_threads_fault_is_not_the_domains, ANY, SIGSEGV, nullptr) {
    while_running(create(), {}, [] { peek(nullptr); });
}

RECOVERS(a_thread_older_than_the_domain_can_use_it, ANY) {
    Latch made;
    bailey_domain *domain = nullptr;
    char *block = nullptr;
    auto use = [&] {
        made.wait();
        poke(block, peek(block) + 1);
        EXPECT_IS('b', inside(domain, [=] { return peek(block); }));
        undone(domain, [] {});
    };
    pthread_t thread = start_thread(use);
    domain = create();
    block = inside(domain, [] { return strcpy(allocate(2), "a"); });
    made.open();
    pthread_join(thread, nullptr);
}

RECOVERS(a_domain_outlives_the_thread_that_made_it, ANY) {
    bailey_domain *domain = nullptr;
    char *block = nullptr;
    in_thread([&] { block = inside(domain = create(), [] { return strcpy(allocate(2), "a"); }); });
    EXPECT(peek(block) == 'a' && inside(domain, [=] { return peek(block); }) == 'a');
    undone(domain, [] {});
}

template <typename F> static void in_threads(int count, F function) {
    pthread_t threads[64];
    for (int index = 0; index < count; index++)
        threads[index] = start_thread(function);
    for (int index = 0; index < count; index++)
        pthread_join(threads[index], nullptr);
}

RECOVERS(many_threads_have_a_domain_each, ANY) {
    in_threads(64, [] {
        Pages<Bytes> page = {};
        for (int life = 0; life < 4; life++) {
            bailey_domain *domain = create();
            for (int round = 0; round < 10; round++) {
                inside(domain, [&] { free(allocate(100)), page.bytes[0]++; }, {loan(page)});
                undone(domain, [&] { page.bytes[0]++; }, {loan(page)});
                rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { peek(nullptr); });
            }
            EXPECT_IS(20, last_fault(domain).rollbacks);
            bailey_domain_destroy(domain);
        }
        EXPECT_IS(40, page.bytes[0]);
    });
}

WORKS(threads_take_turns_in_one_domain, ANY) {
    bailey_domain *domain = create();
    long *counter = inside(domain, [] { return new long(0); });
    in_threads(4, [=] {
        for (int round = 0; round < 2000; round++) {
            int status;
            while ((status = call(domain, [=] { *counter = opaque(*counter) + 1; })) == -EBUSY)
                sched_yield();
            EXPECT_IS(BAILEY_OK, status);
        }
    });
    EXPECT_IS(8000, *counter);
}

WORKS(threads_share_a_data_domains_heap, ANY) {
    bailey_domain *data = create(BAILEY_DOMAIN_DATA);
    in_threads(4, [=] {
        for (int round = 0; round < 2000; round++) {
            pthread_t *block = static_cast<pthread_t *>(bailey_domain_alloc(data, sizeof(pthread_t)));
            EXPECT(block);
            *opaque(block) = pthread_self();
            EXPECT(*opaque(block) == pthread_self());
            free(block);
        }
    });
}

// Servers often start their workers so. The kernel ends a process that faults with the signal blocked.
RECOVERS(a_thread_may_block_every_signal, ANY) {
    auto fault = [] {
        bailey_domain *domain = create();
        undone(domain, [] { close(-1); });
        rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { peek(nullptr); });
        rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { __builtin_trap(); });
        sigset_t mask;
        EXPECT(pthread_sigmask(SIG_BLOCK, nullptr, &mask) == 0 && sigismember(&mask, SIGTERM));
    };
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    in_thread([&] { pthread_sigmask(SIG_BLOCK, &all, nullptr), fault(); });
    inside(create(), [] {});
    pthread_sigmask(SIG_BLOCK, &all, nullptr);
    fault();
    in_thread(fault);
}

// Under keys, libc's writes to a thread's own structure are let through beside links that other threads change.
WORKS(threads_may_come_and_go_during_system_calls, ANY) {
    Latch finished;
    auto poll_inside = [&] {
        inside(create(), [&] {
            while (!finished.is_open()) {
            }
        });
    };
    pthread_t thread = start_thread(poll_inside);
    for (int round = 0; round < 200; round++)
        in_thread([] {});
    finished.open();
    pthread_join(thread, nullptr);
}

// libc sends every thread a signal of its own for this.
WORKS(setuid_reaches_a_thread_inside, ANY) {
    while_running(create(), {}, [] { EXPECT_IS(0, setuid(getuid())); });
}

RECOVERS(cancellation_ends_the_call_and_stays_pending, ANY) {
    Latch entered, never;
    int status = -1;
    auto wait = [&] {
        status = call(create(), [&] { entered.open(), never.wait(); });
        pthread_testcancel();
    };
    pthread_t thread = start_thread(wait);
    entered.wait();
    void *result = nullptr;
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0);
    EXPECT(status == BAILEY_ROLLED_BACK && result == PTHREAD_CANCELED);
}

RECOVERS(cancellation_in_a_call_of_libc_gives_the_usual_result, ANY) {
    auto nap = [] {
        call(create(), [] { sleep(1000); });
        pthread_testcancel();
    };
    pthread_t thread = start_thread(nap);
    usleep(50000);
    void *result = nullptr;
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}

RECOVERS(a_thread_that_waits_only_in_a_domain_can_be_cancelled, ANY) {
    Latch never;
    bailey_domain *domain = create();
    auto serve = [&] {
        while (opaque(true))
            call(domain, [&] { never.wait(); });
    };
    pthread_t thread = start_thread(serve);
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0);
    inside(domain, [] {});
}

RECOVERS(cancellation_may_find_a_handler_running, ANY) {
    static Latch entered, handling, never;
    handle(SIGUSR1, [](int) { handling.open(), usleep(20000); }, SA_RESTART);
    auto wait = [] { EXPECT_IS(BAILEY_ROLLED_BACK, call(create(), [] { entered.open(), never.wait(); })); };
    pthread_t thread = start_thread(wait);
    entered.wait();
    pthread_kill(thread, SIGUSR1);
    handling.wait();
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0);
}

RECOVERS(a_domain_cannot_cancel_or_change_how_its_thread_is, PKEY) {
    auto check = [] {
        bailey_domain *domain = create();
        EXPECT_IS(EPERM, inside(domain, [] { return pthread_cancel(pthread_self()); }));
        int state = 0, type = 0;
        undone(domain, [] {
            pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr),
                pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr);
        });
        pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &state);
        pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
        EXPECT(state == PTHREAD_CANCEL_ENABLE && type == PTHREAD_CANCEL_DEFERRED);
    };
    check();
    in_thread(check);
}

// A thread that polls spends most of its time in the runtime.
RECOVERS(cancellation_may_come_at_any_moment, ANY) {
    for (int round = 0; round < 30; round++) {
        Latch entered, never;
        bailey_domain *domain = create();
        auto poll_forever = [&] {
            for (entered.open(); !never.is_open();) {
            }
        };
        auto poll_inside = [&] { EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, poll_forever)); };
        pthread_t thread = start_thread(poll_inside);
        entered.wait();
        usleep(1000);
        EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, nullptr) == 0);
        bailey_domain_destroy(domain);
    }
}

RECOVERS(a_forked_child_has_its_own_copy, ANY) {
    bailey_domain *domain = create();
    char *block = inside(domain, [] { return strcpy(allocate(2), "a"); });
    pid_t child = fork();
    if (child == 0) {
        EXPECT_IS('a', inside(domain, [=] { return (*block)++; }));
        undone(domain, [] {});
        rolls_back(create(), BAILEY_FAULT_SIGNAL, [] { peek(nullptr); });
        _exit(0);
    }
    expect_clean_exit(child);
    EXPECT(inside(domain, [=] { return peek(block); }) == 'a' && last_fault(domain).rollbacks == 0);
}

WORKS(a_fork_may_leave_a_running_domain_behind, ANY) {
    bailey_domain *domain = create();
    while_running(domain, {}, [=] {
        pid_t child = fork();
        if (child == 0) {
            inside(create(), [] { free(allocate(8)); });
            int status = bailey_domain_call(domain, nothing, nullptr, nullptr);
            _exit(status != BAILEY_OK && status != -EBUSY);
        }
        expect_clean_exit(child);
    });
}
