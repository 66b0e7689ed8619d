// Threads have their own stacks, errno and thread-local data of both labels, and their locks work.
// RUN: %alike
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <errno.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, TURNS = 500, SHORT_THREADS = 1200 };

static const char *const names[] = {"first", "second"};
static _Thread_local const char *const *name = &names[1];
static _Thread_local BAILEY_PRIVATE int private_sum = 100;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static long turn, unordered, destroyed;
static pthread_key_t key;

static void destroy(void *block) {
    __atomic_add_fetch(&destroyed, 1, __ATOMIC_RELAXED);
    free(block);
}

static void make_key(void) {
    REQUIRE(pthread_key_create(&key, destroy) == 0);
}

static void *take_turns(void *argument) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    long own = (long)argument;
    pthread_once(&once, make_key);
    pthread_setspecific(key, strdup(*name));
    name = names;
    errno = (int)own;
    for (int round = 0; round < TURNS; round++) {
        pthread_mutex_lock(&lock);
        while (turn % THREADS != own)
            pthread_cond_wait(&changed, &lock);
        turn++;
        pthread_cond_broadcast(&changed);
        pthread_mutex_unlock(&lock);
        for (int step = 0; step < 50; step++) {
            pthread_mutex_lock(&lock);
            unordered++;
            pthread_mutex_unlock(&lock);
        }
        private_sum++;
    }
    REQUIRE(errno == own && strcmp(pthread_getspecific(key), "second") == 0);
    show_number(private_sum);
    pthread_exit(argument);
}

static void *echo(void *argument) {
    return argument;
}

static void *use_large_frame(void *argument) {
    volatile char frame[6 << 20];
    for (size_t index = 0; index < sizeof frame; index += 1 << 16)
        frame[index] = 1;
    return frame[0] ? argument : NULL;
}

static void use_kinds_of_mutex(void) {
    pthread_mutex_t recursive = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    REQUIRE(!pthread_mutex_lock(&recursive) && !pthread_mutex_trylock(&recursive) && !pthread_mutex_unlock(&recursive));
    REQUIRE(pthread_mutex_destroy(&recursive) == EBUSY && !pthread_mutex_unlock(&recursive));
    REQUIRE(pthread_mutex_unlock(&recursive) == EPERM);

    pthread_mutexattr_t attributes;
    pthread_mutex_t checked;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_ERRORCHECK);
    pthread_mutex_init(&checked, &attributes);
    REQUIRE(!pthread_mutex_lock(&checked) && pthread_mutex_lock(&checked) == EDEADLK);
    const struct timespec past = {1, 0};
    REQUIRE(pthread_cond_timedwait(&changed, &checked, &past) == ETIMEDOUT && !pthread_mutex_unlock(&checked));
    REQUIRE(!pthread_mutex_lock(&lock) && pthread_mutex_timedlock(&lock, &past) == ETIMEDOUT);
    REQUIRE(!pthread_mutex_unlock(&lock) && !pthread_cond_destroy(&changed));
}

int main(void) {
    pthread_t threads[THREADS];
    for (long index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&threads[index], NULL, take_turns, (void *)index) == 0);
    void *result;
    for (long index = 0; index < THREADS; index++)
        REQUIRE(pthread_join(threads[index], &result) == 0 && result == (void *)index);
    printf("%ld %ld %ld %s\n", turn, unordered, destroyed, *name);
    use_kinds_of_mutex();
    REQUIRE(!pthread_create(threads, NULL, use_large_frame, &key) && !pthread_join(threads[0], &result) && result);

    // Their stacks would fill the regions, unless each is given back.
    for (int index = 0; index < SHORT_THREADS; index++)
        REQUIRE(pthread_create(threads, NULL, echo, &key) == 0 && !pthread_join(threads[0], &result) && result == &key);

    fflush(stdout);
    private_sum = 7;
    if (fork() == 0) {
        show_number(private_sum++);
        REQUIRE(pthread_create(threads, NULL, echo, NULL) == 0 && pthread_join(threads[0], NULL) == 0);
        exit(0);
    }
    int status;
    REQUIRE(wait(&status) > 0 && status == 0);
    show_number(private_sum);
    return 0;
}
