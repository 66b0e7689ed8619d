// Another thread holds the loader's lock at the fork. The child then makes checks that search every loaded file.
// RUN: %same-as-plain -pthread
#include "ordinary.h"
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>

static sem_t locked, forked;
static volatile union {
    pid_t (*run)(void);
    long number;
} hook = {getpid};
_Thread_local operation per_thread = square;

static int hold(struct dl_phdr_info *file, size_t size, void *unused) {
    (void)file, (void)size, (void)unused;
    sem_post(&locked);
    sem_wait(&forked);
    return 1;
}

static void *hold_lock(void *unused) {
    dl_iterate_phdr(hold, NULL);
    return unused;
}

int main(void) {
    pthread_t thread;
    REQUIRE(sem_init(&locked, 0, 0) == 0 && sem_init(&forked, 0, 0) == 0);
    REQUIRE(pthread_create(&thread, NULL, hold_lock, NULL) == 0 && sem_wait(&locked) == 0);
    // _Fork runs no handlers.
    for (int with_handlers = 0; with_handlers < 2; with_handlers++) {
        if ((with_handlers ? fork() : _Fork()) == 0) {
            alarm(20);
            _exit(hook.run() > 0 ? per_thread(3) : 1);
        }
        int status = 0;
        REQUIRE(wait(&status) > 0);
        printf("%#x\n", status);
    }
    sem_post(&forked);
    return pthread_join(thread, NULL);
}
