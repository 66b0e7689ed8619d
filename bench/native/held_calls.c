// held_calls N: prints the mean microseconds of a call that the gate holds, beside N sleeping threads.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 10000, STACK_BYTES = 1 << 16 };

static pthread_barrier_t started;

static void *sleep_for_ever(void *unused) {
    pthread_barrier_wait(&started);
    pause();
    return unused;
}

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec * 1e6) + ((double)now.tv_nsec / 1e3);
}

int main(int argc, char **argv) {
    unsigned threads = argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    pthread_barrier_init(&started, NULL, threads + 1);
    for (unsigned made = 0; made < threads; made++) {
        pthread_t thread;
        if (pthread_create(&thread, &small, sleep_for_ever, NULL) != 0) {
            fprintf(stderr, "cannot start %u threads; raise ulimit -u\n", threads);
            return 1;
        }
    }
    pthread_barrier_wait(&started);
    /* Until every thread is asleep. */
    sleep(1);
    double start = microseconds();
    for (int call = 0; call < CALLS; call++)
        umask(S_IWOTH);
    printf("%f\n", (microseconds() - start) / CALLS);
}
