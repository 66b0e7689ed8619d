// SIG_IGN, SIG_DFL and SIG_ERR pass through slots, the kernel and back with their values intact.
// RUN: %same-as-plain
#include "ordinary.h"
#include <signal.h>

sighandler_t saved[3];

NOINLINE const char *describe(const sighandler_t *slot) {
    sighandler_t handler = *slot;
    return handler == SIG_IGN ? "ignore" : handler == SIG_DFL ? "default" : handler == SIG_ERR ? "error" : "other";
}

int main(void) {
    signal(SIGUSR1, SIG_DFL);
    saved[0] = signal(SIGUSR1, SIG_IGN);
    saved[1] = signal(SIGUSR1, saved[0]);
    saved[2] = signal(SIGKILL, SIG_IGN);
    for (int i = 0; i < 3; i++)
        puts(describe(&saved[i]));

    struct sigaction old;
    signal(SIGUSR1, saved[1]);
    REQUIRE(sigaction(SIGUSR1, NULL, &old) == 0);
    puts(describe(&old.sa_handler));
    signal(SIGUSR2, old.sa_handler);
    raise(SIGUSR2);
    puts("still here");
    return 0;
}
