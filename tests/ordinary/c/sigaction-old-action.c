// The kernel reports the old action into the program's struct, and the new handler chains to it.
// RUN: %same-as-plain
#include "ordinary.h"
#include <signal.h>

static struct sigaction previous[2];

static void first(int number) {
    printf("first %d\n", number);
}

static void second(int number, siginfo_t *info, void *context) {
    printf("second %d %d\n", info->si_signo, context != NULL);
    previous[0].sa_handler(number);
}

static void third(int number, siginfo_t *info, void *context) {
    puts("third");
    struct sigaction next = previous[1];
    next.sa_sigaction(number, info, context);
}

int main(void) {
    signal(SIGUSR1, first);
    struct sigaction action = {.sa_sigaction = second, .sa_flags = SA_SIGINFO};
    REQUIRE(sigaction(SIGUSR1, &action, &previous[0]) == 0);
    action.sa_sigaction = third;
    REQUIRE(sigaction(SIGUSR1, &action, &previous[1]) == 0);
    raise(SIGUSR1);

    REQUIRE(sigaction(SIGUSR1, &previous[0], &action) == 0);
    printf("was third: %d\n", action.sa_sigaction == third);
    raise(SIGUSR1);
    signal(SIGUSR1, SIG_DFL)(0);
    return 0;
}
