// A library that another needs, with each kind of state.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

int counter_total = 100;
_Thread_local int counter_own = 200;
static _Thread_local int unset;
static int *allocated;
static pthread_key_t key;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void announce_exit(void) {
    if (*allocated != 300)
        abort();
}

__attribute__((constructor)) static void start(void) {
    allocated = malloc(sizeof *allocated);
    *allocated = 300;
    atexit(announce_exit);
}

static void make_key(void) {
    pthread_key_create(&key, NULL);
}

static int one(void) {
    return 1;
}

int (*counter_step)(void) = one;

// 603 the first time, and 3 more each time after.
long counter_next(void *unused) {
    int step = counter_step();
    return (counter_total += step) + (counter_own += step) + (*allocated += step) + unset++ * 0L;
}

long counter_in_key(void *unused) {
    pthread_once(&once, make_key);
    pthread_setspecific(key, (char *)pthread_getspecific(key) + 1);
    return (long)pthread_getspecific(key);
}

long counter_open(void *unused) {
    return open("/dev/null", O_RDONLY);
}

long counter_warn(void *unused) {
    errno = EDOM;
    return fprintf(stderr, "warning %d\n", counter_total);
}
