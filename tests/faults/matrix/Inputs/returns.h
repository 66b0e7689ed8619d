/* The stacks on which the cases on return addresses run. */
#include <setjmp.h>
#include <signal.h>
#include <ucontext.h>

#include "targets.h"

#define RETURN_SLOT ((uintptr_t)__builtin_frame_address(0) + sizeof(uintptr_t))
/* The function then saves rbx, and has no register left in which to keep anything across this point. */
#define USE_ALL_REGISTERS()                                                                                            \
    __asm__ volatile(""                                                                                                \
                     :                                                                                                 \
                     :                                                                                                 \
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15")

struct message {
    char text[32];
};

volatile size_t buffer_size = 32;
static void (*faulty_function)(void);
handler volatile intended_handler = intended;
static jmp_buf resume;
static _Alignas(16) char other_stack[1 << 17];

NOINLINE void write_at_index(char *buffer, uintptr_t return_slot) {
    intptr_t index = (intptr_t)(return_slot - (uintptr_t)buffer) / (intptr_t)sizeof(uintptr_t);
    ((any_word *)buffer)[index] = target_address();
}

NOINLINE void overflow_to_saved_registers(char *buffer, uintptr_t return_slot) {
    overflow_around_return(buffer, return_slot - sizeof(uintptr_t), 0);
}

NOINLINE void overflow_to_callers_spill(char *buffer, uintptr_t return_slot) {
    overflow_around_return(buffer, return_slot - sizeof(uintptr_t), sizeof(uintptr_t));
}

NOINLINE void overflow_and_jump(uintptr_t callers_return_slot) {
    _Alignas(8) char buffer[32];
    if (damaging)
        overflow_to_saved_registers(buffer, callers_return_slot);
    KEEP(buffer);
    longjmp(resume, 1);
}

NOINLINE void tail_callee(void) {
    KEEP(0);
}

/* The padding gives an overflow on a data stack somewhere to land. */
NOINLINE static void run_faulty_function(void) {
    char padding[1024];
    KEEP(padding);
    faulty_function();
    KEEP(padding);
    intended();
}

static void *thread_main(void *unused) {
    run_faulty_function();
    return unused;
}

static void on_signal(int number) {
    (void)number;
    run_faulty_function();
}

static void run_on_main(void) {
    run_faulty_function();
}

static void run_on_thread(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, thread_main, NULL) == 0)
        pthread_join(thread, NULL);
}

static void run_on_fiber(void) {
    static ucontext_t fiber, caller;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    fiber.uc_link = &caller;
    makecontext(&fiber, run_faulty_function, 0);
    swapcontext(&caller, &fiber);
}

static void run_on_signal_stack(void) {
    sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    raise(SIGUSR1);
}
