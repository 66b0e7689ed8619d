// Signals during calls, and faults outside any domain.
#include "suite.h"

#include <setjmp.h>
#include <sys/syscall.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;
static bailey_domain *other;

static void count(int) {
    handled = handled + 1;
}

RECOVERS(handlers_run_outside_the_domain, ANY) {
    static char *block;
    auto handler = [](int) {
        stack_t stack;
        EXPECT(!bailey_domain_current() && sigaltstack(nullptr, &stack) == 0 && stack.ss_flags & SS_ONSTACK);
        EXPECT_IS(-ENOTSUP, bailey_domain_call(other, nothing, nullptr, nullptr));
        block = allocate(8);
        count(0);
    };
    handle(SIGUSR1, handler);
    other = create();
    handle(SIGUSR2, handler);
    bailey_domain *domain = create();
    undone(domain, [=] {
        EXPECT(raise(SIGUSR1) == 0 && raise(SIGUSR2) == 0 && handled == 2 && bailey_domain_current() == domain);
        poke(allocate(8));
    });
    cannot_write(domain, block);
    free(block);
}

WORKS(a_handler_can_use_lent_memory_and_a_domains_heap, ANY) {
    static Pages<Bytes> page;
    bailey_domain *domain = create();
    static char *block = static_cast<char *>(bailey_domain_alloc(domain, 8));
    handle(SIGUSR1, [](int) { poke(page.bytes), poke(block); });
    inside(domain, [] { raise(SIGUSR1); }, {loan(page)});
    raise(SIGUSR1);
    EXPECT(page.bytes[0] == 1 && *block == 1);
}

RECOVERS(a_timer_may_fire_at_any_moment, ANY) {
    static Pages<Bytes> page;
    bailey_domain *domain = create();
    // The timer is set again only by the loop, so that a slow machine still gets on.
    handle(SIGALRM, count, SA_RESTART);
    for (int round = 0; round < 300; round++) {
        const itimerval once = {{}, {0, 1 + round % 60}};
        setitimer(ITIMER_REAL, &once, nullptr);
        while (handled <= round) {
            inside(domain, [] { close(-1), free(allocate(100)), inside(create(), [] {}); });
            undone(domain, [] { poke(page.bytes); }, {loan(page)});
            rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { peek(nullptr); });
            EXPECT_IS(0, page.bytes[0]);
        }
    }
}

RECOVERS(the_programs_own_alternate_stack_may_come_and_go, ANY) {
    bailey_domain *domain = create();
    stack_t stack = {map_pages(16), 0, 16 * PAGE}, none = {.ss_flags = SS_DISABLE};
    for (stack_t *next : {&stack, &none, &stack}) {
        EXPECT_IS(0, sigaltstack(next, nullptr));
        rolls_back(domain, BAILEY_FAULT_STACK, [] {
            while (opaque(true))
                poke(__builtin_alloca(opaque(1000)));
        });
    }
}

static void use_a_domain() {
    inside(create(), [] {});
}

DIES(a_segfault_outside_is_fatal, ANY, SIGSEGV, nullptr) {
    use_a_domain(), poke(nullptr);
}
DIES(a_division_by_zero_outside_is_fatal, ANY, SIGFPE, nullptr) {
    use_a_domain(), opaque(opaque(7) / opaque(0));
}
DIES(a_bad_instruction_outside_is_fatal, ANY, SIGILL, nullptr) {
    use_a_domain(), __builtin_trap();
}
DIES(a_raised_fault_outside_is_fatal, ANY, SIGBUS, nullptr) {
    use_a_domain(), raise(SIGBUS);
}
DIES(an_abort_outside_is_fatal, ANY, SIGABRT, nullptr) {
    use_a_domain(), abort();
}
DIES(a_bad_free_outside_is_fatal, ANY, SIGABRT, "double free") {
    use_a_domain();
    char *block = allocate(8), *same = opaque(block);
    free(block), free(same);
}
DIES(an_uncaught_exception_outside_is_fatal, ANY, SIGABRT, "terminate called") {
    use_a_domain();
    throw 7;
}
DIES(a_fault_in_a_handler_is_not_the_domains, ANY, SIGSEGV, nullptr) {
    handle(SIGUSR1, [](int) { peek(nullptr); });
    call(create(), [] { raise(SIGUSR1); });
}

// Each must end a process that has no domain. Its group is a new one, with no other member.
static void ends_only_the_call(int number, void (*send)(int)) {
    pid_t child = fork();
    if (child == 0)
        setsid(), send(number), _exit(0);
    int status = 0;
    EXPECT(waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == number);
    bailey_domain *domain = create();
    rolls_back(domain, number == SIGBUS ? BAILEY_FAULT_SIGNAL : BAILEY_FAULT_ESCAPE, [=] { send(number); });
    EXPECT_IS(number, last_fault(domain).signal);
}

RECOVERS(a_fatal_signal_ends_only_the_call, ANY) {
    for (int number : {SIGTERM, SIGKILL, SIGTRAP, SIGRTMIN})
        ends_only_the_call(number, [](int number) { raise(number); });
    signal(SIGTERM, SIG_IGN);
    inside(create(), [] { raise(SIGTERM), raise(SIGWINCH), raise(0); });
}

RECOVERS(every_way_to_signal_the_process_is_judged, PKEY) {
    EXPECT(setsid() > 0);
    for (int number : {SIGTERM, SIGBUS}) {
        ends_only_the_call(number, [](int number) { kill(getpid(), number); });
        ends_only_the_call(number, [](int number) { kill(0, number); });
        ends_only_the_call(number, [](int number) { killpg(getpgrp(), number); });
        ends_only_the_call(number, [](int number) { sigqueue(getpid(), number, {}); });
        ends_only_the_call(number, [](int number) { syscall(SYS_tkill, gettid(), number); });
    }
    inside(create(), [] {
        FAILS_WITH(ENOSYS, syscall(SYS_pidfd_send_signal, syscall(SYS_pidfd_open, getpid(), 0), SIGTERM, nullptr, 0));
    });
}

WORKS(a_domain_may_signal_another_process, PKEY) {
    pid_t child = fork();
    if (child == 0)
        sleep(100), _exit(0);
    int status = 0;
    EXPECT_IS(0, inside(create(), [=] { return kill(child, SIGTERM); }));
    EXPECT(waitpid(child, &status, 0) == child && WTERMSIG(status) == SIGTERM);
}

RECOVERS(the_programs_fault_handlers_see_only_its_own_faults, ANY) {
    static sigjmp_buf recovery;
    void (*recover)(int) = [](int) { count(0), siglongjmp(recovery, 1); };
    handle(SIGSEGV, recover);
    bailey_domain *domain = create();
    handle(SIGFPE, recover);
    handle(SIGABRT, recover);
    void (*const faults[])() = {[] { peek(nullptr); }, [] { opaque(opaque(7) / opaque(0)); }, [] { abort(); }};
    for (int round = 0; round < 6; round++) {
        EXPECT_IS(BAILEY_ROLLED_BACK, call(domain, faults[round % 3]));
        EXPECT_IS(round, handled);
        if (!sigsetjmp(recovery, 1))
            faults[round % 3](), diverted();
    }

    for (auto disposition : {SIG_DFL, SIG_IGN}) {
        EXPECT(signal(SIGSEGV, disposition) == (disposition == SIG_DFL ? recover : SIG_DFL));
        rolls_back(domain, BAILEY_FAULT_SIGNAL, faults[0]);
    }
}

RECOVERS(a_jump_from_a_handler_may_leave_faults_blocked, ANY) {
    static sigjmp_buf recovery;
    bailey_domain *domain = create();
    inside(domain, [] {});
    handle(SIGSEGV, [](int) { siglongjmp(recovery, 1); });
    if (!sigsetjmp(recovery, 0))
        peek(nullptr), diverted();
    rolls_back(domain, BAILEY_FAULT_SIGNAL, [] { peek(nullptr); });
}

// A handler starts with every key closed, and a jump out of it leaves them so.
WORKS(a_jump_from_a_handler_keeps_the_parents_rights, ANY) {
    static sigjmp_buf recovery;
    bailey_domain *domain = create();
    char *block = static_cast<char *>(bailey_domain_alloc(domain, 8));
    handle(SIGUSR1, [](int) { siglongjmp(recovery, 1); });
    if (!sigsetjmp(recovery, 1))
        raise(SIGUSR1), diverted();
    poke(block);
    inside(domain, [=] { poke(block); });
}

WORKS(a_fault_handler_has_the_mask_that_it_asked_for, ANY) {
    static sigset_t blocked_inside;
    create();
    struct sigaction action = {}, found = {};
    action.sa_handler = [](int) { pthread_sigmask(SIG_BLOCK, nullptr, &blocked_inside); };
    EXPECT(sigaction(SIGSEGV, &action, nullptr) == 0 && sigaction(SIGSEGV, nullptr, &found) == 0);
    EXPECT_IS(0, memcmp(&found.sa_mask, &action.sa_mask, sizeof(uint64_t)));
    raise(SIGSEGV);
    sigaddset(&action.sa_mask, SIGSEGV);
    EXPECT_IS(0, memcmp(&blocked_inside, &action.sa_mask, sizeof(uint64_t)));
}
