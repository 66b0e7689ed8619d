// Prints its id, and then each signal that it gets. Inputs/signals.py sends them.
// RUN: %plain -I%support %s -o %t && env BAILEY=%bailey %python -B -m tests.gate.Inputs.signals %t
#include "ordinary.h"

#include <signal.h>
#include <unistd.h>

static void print_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    dprintf(STDOUT_FILENO, "%d from %d\n", number, info->si_pid);
}

int main(int argc, char **argv) {
    struct sigaction action = {.sa_sigaction = print_signal, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++)
        sigaction(number, &action, NULL);
    int waits = argc > 1 && strcmp(argv[1], "sigwait") == 0;
    if (waits)
        sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (siginfo_t info;;) {
        if (waits)
            print_signal(sigwaitinfo(&action.sa_mask, &info), &info, NULL);
        else
            pause();
    }
}
