// The program executes itself several times, from a thread and with an empty environment.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <unistd.h>

static void *restart(void *generation) {
    char next[16];
    snprintf(next, sizeof next, "%ld", (long)generation + 1);
    execve("/proc/self/exe", (char *[]){"renamed", next, NULL}, (char *[]){NULL});
    exit(1);
}

int main(int argc, char **argv) {
    long generation = argc > 1 ? atol(argv[1]) : 0;
    printf("generation %ld\n", generation);
    do_fresh_work();
    fflush(stdout);
    if (generation == 3)
        return 0;
    if (generation % 2)
        restart((void *)generation);
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, restart, (void *)generation) == 0);
    pthread_join(thread, NULL);
    return 1;
}
