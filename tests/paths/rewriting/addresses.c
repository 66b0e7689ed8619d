// Return addresses, backtraces and a signal's context hold the addresses of the original code.
// RUN: %every-build
#include "paths.h"
#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <ucontext.h>

extern char __executable_start[], etext[];
static sigjmp_buf way_out;
static char handler_stack[1 << 16];

static void print(const char *address) {
    if (address >= __executable_start && address < etext)
        printf("%tx\n", address - __executable_start);
}

OPAQUE static void print_callers(void) {
    void *callers[32];
    int count = backtrace(callers, 32);
    REQUIRE(count > 3);
    for (int index = 0; index < count; index++)
        print(callers[index]);
    print(__builtin_return_address(0));
}

static void report_fault(int number, siginfo_t *details, void *context) {
    print((char *)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP]);
    print_callers();
    siglongjmp(way_out, 1);
}

static void leave(int number) {
    siglongjmp(way_out, 1);
}

OPAQUE static void store(int *place) {
    *place = 1;
}

OPAQUE static void recurse(void) {
    recurse();
    NO_TAIL_CALL();
}

int main(void) {
    print_callers();
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = report_fault, .sa_flags = SA_SIGINFO}, NULL);
    if (!sigsetjmp(way_out, 1))
        store(NULL);

    // This fault comes at a call, which is made from the original code.
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = leave, .sa_flags = SA_ONSTACK}, NULL);
    if (!sigsetjmp(way_out, 1))
        recurse();
    return CHECK_PATH();
}
