// A signal handler sets a hook at any moment while the main loop calls and clears it, like Lua's lua_sethook.
// RUN: %same-as-plain
#include "ordinary.h"
#include <signal.h>
#include <sys/time.h>

struct interpreter {
    volatile operation hook;
    // Many programs leave out the volatile.
    operation plain_hook;
} state = {NULL, twice};
static volatile sig_atomic_t ticks;

static void on_timer(int number) {
    state.hook = square;
    state.plain_hook = ++ticks % 2 ? square : twice;
}

NOINLINE void step(struct interpreter *interpreter) {
    operation hook = interpreter->hook;
    if (hook) {
        interpreter->hook = NULL;
        REQUIRE(hook(3) == 9);
    }
    REQUIRE(interpreter->plain_hook(2) == 4);
}

int main(void) {
    signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (ticks < 1000)
        step(&state);
    signal(SIGALRM, SIG_IGN);
    puts("every hook ran");
    return 0;
}
