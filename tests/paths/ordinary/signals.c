// Handlers that nest, run on another stack, repair a fault, jump out, and interrupt any instruction.
// RUN: %every-build
#include "paths.h"
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

static volatile sig_atomic_t handled;
static sigjmp_buf way_out;
static char *page;

static void count(int number) {
    handled += 1 + CHECK_PATH();
}
static void nest(int number) {
    raise(SIGUSR1);
}
static void repair(int number) {
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}
static void jump_out(int number) {
    siglongjmp(way_out, 1);
}

static void handle(int number, void (*handler)(int), int flags) {
    sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

OPAQUE static int leaf(int value) {
    return value + 1;
}
OPAQUE static int apply(int (*callback)(int), int value) {
    return callback(value) + abs(rand() % 1);
}

int main(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    handle(SIGUSR1, count, SA_ONSTACK);
    handle(SIGUSR2, nest, 0);
    raise(SIGUSR2);
    REQUIRE(handled == 1);

    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGSEGV, repair, 0);
    *(volatile char *)page = 1;
    mprotect(page, 1, PROT_NONE);
    handle(SIGSEGV, jump_out, SA_ONSTACK);
    if (!sigsetjmp(way_out, 1))
        *(volatile char *)page = 2;

    handle(SIGHUP, SIG_IGN, 0);
    raise(SIGHUP);
    raise(SIGCHLD);

    // The timer is set again only after its handler has run, so the loop advances however slow the machine is.
    handle(SIGALRM, count, SA_RESTART);
    for (int round = 0; round < 300; round++) {
        handled = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50 + round}, NULL);
        while (!handled)
            apply(leaf, round);
        CHECK_PATH();
    }
    puts("done");
}
