// A fast timer without SA_RESTART interrupts everything. Only calls that block see EINTR, and no frame is damaged.
// RUN: %same-as-plain
#include "ordinary.h"
#include <errno.h>
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t ticks;

static void on_timer(int number) {
    struct job job, copy;
    init_job(&job, 25);
    copy = job;
    ticks += run_job(&copy) == 784;
}

int main(void) {
    int silent[2];
    REQUIRE(pipe(silent) == 0);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_timer}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);

    for (int round = 0; ticks < 2000; round = (round + 1) % 1000) {
        struct job local, *heap = malloc(sizeof *heap);
        init_job(&local, round);
        *heap = local;
        heap = realloc(heap, 64 << round % 14);
        REQUIRE(run_job(heap) == run_job(&local) && local.name[0] == 'a' + round % 26);
        free(heap);
        REQUIRE(close(dup(silent[0])) == 0);
    }
    char byte;
    REQUIRE(read(silent[0], &byte, 1) == -1 && errno == EINTR);
    signal(SIGALRM, SIG_IGN);
    puts("done");
    return 0;
}
