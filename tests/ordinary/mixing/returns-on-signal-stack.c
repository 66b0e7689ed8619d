// Nested handlers on an alternate stack call through split and exact frames, and return to the interrupted code.
// RUN: %same-as-plain --other-mode-object=OTHER
#include "ordinary.h"
#include <signal.h>

int with_frame(operation next, int argument);

#ifdef OTHER
int with_frame(operation next, int argument) {
    struct job job;
    init_job(&job, argument);
    return next(argument) + run_job(&job);
}
#else
static volatile int nesting, total;

static void handler(int number) {
    struct job job;
    init_job(&job, ++nesting);
    int result = with_frame(nesting < 4 ? raise : square, number) + run_job(&job);
    total += result;
    nesting--;
}

int main(void) {
    sigaltstack(&(stack_t){.ss_sp = malloc(1 << 17), .ss_size = 1 << 17}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK | SA_NODEFER}, NULL);
    for (int i = 0; i < 3; i++) {
        int result = with_frame(raise, SIGUSR1);
        printf("%d %d\n", result, total);
    }
    return 0;
}
#endif
