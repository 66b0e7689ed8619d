// Among many threads the gate learns of stops by SIGCHLD, which merges. No stop may be lost.
// RUN: %plain -I%support %s -o %t.plain && %bailey-cc -I%support %s -o %t
// RUN: %run --stats %t.plain 2>&1 | FileCheck %s && %run %t
// CHECK: threads {{ *}}3{{[0-9][0-9]$}}
#include "ordinary.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 300, ROUNDS = 5, CHILDREN = 10 };

static pthread_barrier_t together;

static void *call_at_once(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&together);
        umask(0);
    }
    pthread_barrier_wait(&together);
    pause();
    return unused;
}

static void *replace_program(void *unused) {
    execl("/bin/true", "true", NULL);
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t small;
    REQUIRE(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, 1 << 16) == 0);
    REQUIRE(pthread_barrier_init(&together, NULL, THREADS + 1) == 0);
    for (int made = 0; made < THREADS; made++)
        REQUIRE(pthread_create(&thread, &small, call_at_once, NULL) == 0);
    for (int round = 0; round <= ROUNDS; round++)
        pthread_barrier_wait(&together);

    int set = epoll_create1(0);
    for (int made = 0; made < CHILDREN; made++) {
        pid_t child = fork();
        if (child == 0)
            _exit(made);
        /* The child's end interrupts this, so the gate's timer must end it. */
        REQUIRE(epoll_wait(set, &(struct epoll_event){0}, 1, 10) == 0);
        int status = -1;
        REQUIRE(waitpid(child, &status, 0) == child && WEXITSTATUS(status) == made);
    }
    REQUIRE(pthread_create(&thread, NULL, replace_program, NULL) == 0);
    pthread_join(thread, NULL);
    return 1;
}
