#include "suite.h"

#include <cpuid.h>
#include <setjmp.h>
#include <ucontext.h>

static sigjmp_buf target;
static volatile int calls;

static void poke_in_handler(int number) {
    poke(bytes);
}

IS_STOPPED(earlier_handler_starts_closed, ALL | BOTH, "write to a closed vault") {
    handle(SIGUSR1, poke_in_handler, 0);
    make_vault();
    bailey_vault_open(vault);
    raise(SIGUSR1);
}

IS_STOPPED(later_handler_starts_closed, ALL | BOTH, "write to a closed vault") {
    make_vault();
    signal(SIGUSR1, poke_in_handler);
    bailey_vault_open(vault);
    raise(SIGUSR1);
}

static void nest_and_leave_open(int number) {
    expect_intact();
    bailey_vault_open(vault);
    if (++calls < 4)
        raise(number);
    EXPECT(can_write(bytes));
}

WORKS(rights_come_back_after_a_handler, ALL | BOTH) {
    make_vault();
    handle(SIGUSR1, nest_and_leave_open, SA_NODEFER);
    bailey_vault_open(vault);
    bailey_vault_open(vault);
    raise(SIGUSR1);
    bailey_vault_close(vault);
    poke(bytes);
    bailey_vault_close(vault);
    raise(SIGUSR1);
    EXPECT(calls == 5);
    expect_intact();
}

static void jump_out(int number) {
    siglongjmp(target, 1);
}

static void count_closed(int number) {
    calls += !can_write(bytes);
}

WORKS(all_is_closed_after_siglongjmp, ALL | BOTH) {
    make_vault();
    handle(SIGUSR1, jump_out, 0);
    handle(SIGUSR2, count_closed, 0);
    for (volatile int round = 0; round < 40; round++) {
        bailey_vault_open(vault);
        if (!sigsetjmp(target, 1))
            raise(SIGUSR1);
        // This frame is where the abandoned one was, and must not inherit its rights.
        raise(SIGUSR2);
        expect_intact();
        if (round % 2)
            bailey_vault_close(vault);
    }
    EXPECT(calls == 40);
}

static void jump_within(int number) {
    bailey_vault_open(vault);
    if (!sigsetjmp(target, 1))
        raise(SIGUSR1);
    expect_intact();
}

WORKS(outer_handler_survives_an_inner_jump, ALL | SEALED) {
    make_vault();
    handle(SIGUSR1, jump_out, 0);
    handle(SIGUSR2, jump_within, 0);
    bailey_vault_open(vault);
    raise(SIGUSR2);
    poke(bytes);
    bailey_vault_close(vault);
    expect_intact();
}

static void replace_vault(int number) {
    bailey_vault_destroy(vault);
    make_vault();
}

WORKS(rights_do_not_pass_to_a_successor, ALL | SEALED) {
    make_vault();
    handle(SIGUSR1, replace_vault, 0);
    bailey_vault_open(vault);
    raise(SIGUSR1);
    expect_intact();
}

// Marked as deprecated in the header.
sighandler_t set_by_sigset(int number, sighandler_t handler) __asm__("sigset");
sighandler_t bsd_signal(int number, sighandler_t handler);

WORKS(every_way_to_set_a_handler, ALL | SEALED) {
    make_vault();
    bailey_vault_open(vault);
    sighandler_t (*const setters[])(int, sighandler_t) = {signal, bsd_signal, ssignal, sysv_signal, set_by_sigset};
    for (int index = 0; index < 5; index++) {
        for (int number = SIGUSR1; number <= SIGSEGV; number++) {
            setters[index](number, jump_out);
            EXPECT(setters[index](number, count_closed) == jump_out);
            raise(number);
            EXPECT(signal(number, SIG_IGN) == (setters[index] == sysv_signal ? SIG_DFL : count_closed));
            raise(number);
            EXPECT(signal(number, SIG_DFL) == SIG_IGN);
        }
    }
    EXPECT(calls == 10);

    struct {
        sighandler_t handler;
        uintptr_t rest[3];
    } raw;
    signal(SIGUSR1, jump_out);
    EXPECT(syscall(SYS_rt_sigaction, SIGUSR1, NULL, &raw, 8) == 0 && raw.handler == jump_out);
    raw.handler = count_closed;
    EXPECT(syscall(SYS_rt_sigaction, SIGUSR1, &raw, NULL, 8) == 0);
    raise(SIGUSR1);
    EXPECT(calls == 11);
}

static void expect_action(int number, sighandler_t handler, unsigned action_flags) {
    struct sigaction seen;
    EXPECT(sigaction(number, NULL, &seen) == 0 && seen.sa_handler == handler);
    EXPECT((seen.sa_flags & (SA_SIGINFO | SA_RESETHAND | SA_ONSTACK | SA_RESTART | SA_NODEFER)) == action_flags);
}

WORKS(sigaction_shows_the_programs_own, ALL | PLAIN | SEALED) {
    handle(SIGUSR1, jump_out, SA_RESTART);
    make_vault();
    expect_action(SIGUSR1, jump_out, SA_RESTART);
    expect_action(SIGSEGV, SIG_DFL, 0);
    const unsigned choices[] = {0, SA_SIGINFO, SA_RESETHAND | SA_ONSTACK};
    for (int index = 0; index < 3; index++) {
        handle(SIGSEGV, jump_out, (int)choices[index]);
        expect_action(SIGSEGV, jump_out, choices[index]);
    }
    FAILS_WITH(EINVAL, sigaction(SIGKILL, &(struct sigaction){.sa_handler = jump_out}, NULL));
    FAILS_WITH(EINVAL, signal(NSIG, jump_out));
    FAILS_WITH(EINVAL, signal(-1, jump_out));
}

WORKS(vfork_child_leaves_handlers_alone, ALL | SEALED) {
    make_vault();
    handle(SIGUSR1, count_closed, 0);
    handle(SIGSEGV, count_closed, 0);
    // NOLINTNEXTLINE(bugprone-unsafe-functions)
    pid_t child = vfork();
    if (child == 0) {
        signal(SIGUSR1, SIG_DFL);
        signal(SIGSEGV, SIG_DFL);
        _exit(0);
    }
    expect_clean_exit(child);
    raise(SIGUSR1);
    raise(SIGSEGV);
    EXPECT(calls == 2);
}

static void leave_quietly(int number) {
    _exit(0);
}

IS_STOPPED(despite_an_earlier_fault_handler, ALL | BOTH, "write to a closed vault") {
    handle(SIGSEGV, leave_quietly, 0);
    handle(SIGABRT, leave_quietly, 0);
    make_vault();
    poke(bytes);
}

IS_STOPPED(despite_a_later_fault_handler, ALL | BOTH, "write to a closed vault") {
    make_vault();
    signal(SIGSEGV, leave_quietly);
    poke(bytes);
}

IS_STOPPED(after_a_one_shot_fault_handler, ALL | SEALED, "write to a closed vault") {
    make_vault();
    handle(SIGSEGV, count_closed, SA_RESETHAND);
    raise(SIGSEGV);
    expect_action(SIGSEGV, SIG_DFL, mechanism == PLAIN ? SA_RESETHAND : 0);
    poke(bytes);
}

static char *inaccessible(void) {
    return mmap(NULL, SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

DIES(other_fault_kills, ALL | SEALED, SIGSEGV) {
    make_vault();
    poke(inaccessible());
}

DIES(wild_address_kills, ALL | SEALED, SIGSEGV) {
    make_vault();
    poke((char *)((uintptr_t)1 << 62));
}

DIES(ignored_fault_kills, ALL | SEALED, SIGSEGV) {
    make_vault();
    signal(SIGSEGV, SIG_IGN);
    poke(inaccessible());
}

DIES(sent_fault_signal_kills, ALL | SEALED, SIGSEGV) {
    make_vault();
    raise(SIGSEGV);
}

static void run_only_once(int number) {
    EXPECT(++calls == 1);
}

DIES(one_shot_fault_handler, ALL | SEALED, SIGSEGV) {
    handle(SIGSEGV, run_only_once, SA_RESETHAND);
    make_vault();
    poke(inaccessible());
}

static void make_accessible(int number, siginfo_t *info, void *frame) {
    stack_t stack;
    EXPECT(sigaltstack(NULL, &stack) == 0 && (stack.ss_flags & SS_ONSTACK));
    EXPECT(mprotect(info->si_addr, PAGE, PROT_READ | PROT_WRITE) == 0);
}

WORKS(other_fault_reaches_the_handler, ALL | PLAIN | SEALED) {
    enum { STACK = 1 << 16 };
    sigaltstack(&(stack_t){.ss_sp = malloc(STACK), .ss_size = STACK}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = make_accessible, .sa_flags = SA_SIGINFO | SA_ONSTACK}, NULL);
    make_vault();
    bailey_vault_open(vault);
    poke(inaccessible());
    poke(bytes);
}

static void clear_saved_pkru(int number, siginfo_t *info, void *frame) {
    unsigned size = 0, offset = 0, unused = 0;
    __cpuid_count(0xd, 9, size, offset, unused, unused);
    *(uint32_t *)((char *)((ucontext_t *)frame)->uc_mcontext.fpregs + offset) = 0;
}

// The kernel then gives PKRU its initial value, which is also 0.
static void clear_saved_features(int number, siginfo_t *info, void *frame) {
    ((struct _xstate *)((ucontext_t *)frame)->uc_mcontext.fpregs)->xstate_hdr.xstate_bv &= ~(uint64_t)(1 << 9);
}

static void return_through(void (*handler)(int, siginfo_t *, void *)) {
    make_vault();
    sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
    raise(SIGUSR1);
}

DEFINE_SCENARIO(changed_key_in_frame, PKEY | SEALED, "signal frame changed to open a protection key", 0) {
    return_through(clear_saved_pkru);
}

DEFINE_SCENARIO(dropped_key_in_frame, PKEY | SEALED, "signal frame changed to open a protection key", 0) {
    return_through(clear_saved_features);
}

// Shows that the two changes above do open a key, where no key of Bailey's is involved.
WORKS(frame_opens_an_ordinary_key, PKEY | SEALED) {
    if (records_are("pkey"))
        return;
    int key = pkey_alloc(0, 0);
    void (*const handlers[])(int, siginfo_t *, void *) = {clear_saved_pkru, clear_saved_features};
    for (int index = 0; index < 2; index++) {
        EXPECT(pkey_set(key, PKEY_DISABLE_ACCESS) == 0);
        sigaction(SIGUSR1, &(struct sigaction){.sa_sigaction = handlers[index], .sa_flags = SA_SIGINFO}, NULL);
        raise(SIGUSR1);
        EXPECT(pkey_get(key) == 0);
    }
}
