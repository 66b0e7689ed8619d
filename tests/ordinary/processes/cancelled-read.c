// A thread can be cancelled in a read. From glibc 2.41, one that is cancelled has read nothing.
// RUN: %bailey-cc -O2 -I%support %s -o %t && %t
// RUN: %if !monitored %{ %bailey run %t %}
#include "ordinary.h"

#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <unistd.h>

enum { ROUNDS = 200, MICROSECONDS_TO_BLOCK = 300 };

static int ends[2];

static void *read_byte(void *unused) {
    char byte = 0;
    REQUIRE(read(ends[0], &byte, 1) == 1);
    return unused;
}

static void *wait_for_ever(void *unused) {
    epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    return unused;
}

static int is_cancelled(void *(*work)(void *), int gets_byte) {
    pthread_t thread;
    void *result = NULL;
    REQUIRE(pthread_create(&thread, NULL, work, NULL) == 0);
    usleep(MICROSECONDS_TO_BLOCK);
    REQUIRE(pthread_cancel(thread) == 0 && (!gets_byte || write(ends[1], "x", 1) == 1));
    REQUIRE(pthread_join(thread, &result) == 0);
    return result == PTHREAD_CANCELED;
}

int main(void) {
    REQUIRE(pipe(ends) == 0);
    for (int round = 0; round < ROUNDS; round++) {
        REQUIRE(is_cancelled(read_byte, 0) && is_cancelled(wait_for_ever, 0));
        if (!is_cancelled(read_byte, 1))
            continue;
        if (poll(&(struct pollfd){ends[0], POLLIN}, 1, 0) == 1)
            read_byte(NULL);
        else
            REQUIRE(!__GLIBC_PREREQ(2, 41));
    }
    return 0;
}
