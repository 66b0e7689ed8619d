// Signals and faults arrive in the virtual machine as they do outside it.
// RUN: %bailey-cc -O1 %s -lm -o %t && %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap %t
// RUN: %in-guest env BAILEY_OPTIONS=vaults=smap-ring0 %t
#include "Inputs/faults.h"

#include <fenv.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/time.h>

static volatile int calls, values;
static int ends[2];

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags) {
    EXPECT(sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags}, NULL) == 0);
}

static bool is_blocked(int number) {
    sigset_t mask;
    return sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, number);
}

static void change_mask(int how, int number) {
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, number);
    sigprocmask(how, &mask, NULL);
}

static void tick_every(long microseconds) {
    setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void skip_instruction(int number, siginfo_t *info, void *frame) {
    greg_t *registers = ((ucontext_t *)frame)->uc_mcontext.gregs;
    EXPECT((greg_t)info->si_addr == registers[REG_RIP]);
    registers[REG_RIP] += 2;
    registers[REG_RAX]++;
}

static void faults(void) {
    catch_faults();
    EXPECT(SIGNAL_FROM(__asm__ volatile("div %%ecx" : : "c"(0) : "rax", "rdx")) == SIGFPE &&
           last_fault.si_code == FPE_INTDIV);
    EXPECT(SIGNAL_FROM(__asm__ volatile("int3")) == SIGTRAP);
    EXPECT_FAULT(SIGSEGV, SI_KERNEL, NULL, *(volatile char *)((uintptr_t)1 << 62) = 1);
    handle(SIGILL, skip_instruction, 0);
    long answer = 41;
    __asm__ volatile("ud2" : "+a"(answer));
    EXPECT(answer == 42);

    pid_t child = fork();
    if (child == 0) {
        change_mask(SIG_BLOCK, SIGILL);
        __builtin_trap();
    }
    EXPECT(WTERMSIG(status_of(child)) == SIGILL);
}

static void spoil_registers(int number, siginfo_t *info, void *frame) {
    EXPECT(fegetround() == FE_TONEAREST && is_blocked(number) && !is_blocked(SIGUSR2));
    __asm__ volatile("pxor %%xmm7, %%xmm7" : : : "xmm7");
    calls++;
}

// The loop makes no system call, and keeps a value below the stack pointer.
static void in_running_code(void) {
    handle(SIGALRM, spoil_registers, 0);
    fesetround(FE_UPWARD);
    calls = 0;
    tick_every(50000);
    long in_register = 0, in_red_zone = 0;
    __asm__ volatile("movq %3, %%xmm7; mov %3, -128(%%rsp); 1: cmpl $3, %2; jl 1b; movq %%xmm7, %0; mov -128(%%rsp), %1"
                     : "=r"(in_register), "=r"(in_red_zone)
                     : "m"(calls), "r"(77L)
                     : "xmm7", "cc");
    tick_every(0);
    EXPECT(in_register == 77 && in_red_zone == 77 && fegetround() == FE_UPWARD && !is_blocked(SIGALRM));
}

static void write_at_third(int number, siginfo_t *info, void *frame) {
    if (++calls == 3)
        EXPECT(write(ends[1], "x", 1) == 1);
}

static void in_system_calls(void) {
    char byte = 0;
    EXPECT(pipe(ends) == 0);
    handle(SIGALRM, write_at_third, 0);
    tick_every(50000);
    EXPECT(read(ends[0], &byte, 1) == -1 && errno == EINTR);
    handle(SIGALRM, write_at_third, SA_RESTART);
    calls = 0;
    EXPECT(read(ends[0], &byte, 1) == 1 && byte == 'x');
    EXPECT(poll(NULL, 0, -1) == -1 && errno == EINTR);
    tick_every(0);
}

static void while_waiting(void) {
    handle(SIGUSR1, spoil_registers, 0);
    change_mask(SIG_BLOCK, SIGUSR1);
    change_mask(SIG_BLOCK, SIGUSR2);
    sigset_t none;
    sigemptyset(&none);
    calls = 0;
    EXPECT(raise(SIGUSR1) == 0 && calls == 0 && sigsuspend(&none) == -1 && calls == 1);
    EXPECT(raise(SIGUSR1) == 0 && pselect(0, NULL, NULL, NULL, NULL, &none) == -1 && calls == 2);
    EXPECT(raise(SIGUSR1) == 0 && ppoll(NULL, 0, NULL, &none) == -1 && calls == 3);
    EXPECT(is_blocked(SIGUSR1) && is_blocked(SIGUSR2));
}

static void append_value(int number, siginfo_t *info, void *frame) {
    EXPECT(info->si_code == SI_QUEUE && info->si_pid == getpid());
    values = (10 * values) + info->si_value.sival_int;
}

static void in_a_queue(void) {
    handle(SIGRTMIN, append_value, 0);
    change_mask(SIG_BLOCK, SIGRTMIN);
    for (int value = 1; value <= 3; value++)
        sigqueue(getpid(), SIGRTMIN, (union sigval){value});
    change_mask(SIG_UNBLOCK, SIGRTMIN);
    EXPECT(values == 123);
}

int main(void) {
    expect_ring_of_options();
    faults();
    in_running_code();
    in_system_calls();
    while_waiting();
    in_a_queue();
    expect_ring_of_options();
}
