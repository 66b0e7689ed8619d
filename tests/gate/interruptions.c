// A storm of ignored signals disturbs no call, and a handled one interrupts just what it would without the gate.
// RUN: %plain -I%support %s -o %t.plain && %t.plain
// RUN: %run %t.plain && %run --gate=minimal %t.plain
// RUN: %bailey-cc -I%support %s -o %t && %run %t
#include "ordinary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WAIT_MILLISECONDS 40
#define BLOCK_BYTES (4 << 20)

static const struct timespec wait_time = {0, WAIT_MILLISECONDS * 1000000L};
static char block[BLOCK_BYTES];

static void start_storm(void (*handler)(int), int flags) {
    REQUIRE(sigaction(SIGALRM, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL) == 0);
    REQUIRE(setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL) == 0);
}

static long milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (now.tv_sec * 1000) + (now.tv_nsec / 1000000);
}

/* A wait that began afresh at each signal would never end. The kernel's own timeouts can be a tick short. */
#define TIMES_OUT(outcome)                                                                                             \
    do {                                                                                                               \
        long start = milliseconds();                                                                                   \
        REQUIRE(outcome);                                                                                              \
        REQUIRE(milliseconds() - start >= WAIT_MILLISECONDS - 11);                                                     \
    } while (0)

static void wait_in_every_way(void) {
    int set = epoll_create1(0);
    struct epoll_event event;
    sigset_t none;
    sigemptyset(&none);
    TIMES_OUT(epoll_wait(set, &event, 1, WAIT_MILLISECONDS) == 0);
    TIMES_OUT(epoll_pwait(set, &event, 1, WAIT_MILLISECONDS, &none) == 0);
    TIMES_OUT(poll(NULL, 0, WAIT_MILLISECONDS) == 0);
    TIMES_OUT(nanosleep(&wait_time, NULL) == 0);
    TIMES_OUT(sigtimedwait(&none, NULL, &wait_time) == -1 && errno == EAGAIN);

    int pair[2];
    struct timeval limit = {0, WAIT_MILLISECONDS * 1000L};
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    REQUIRE(setsockopt(pair[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
    TIMES_OUT(read(pair[0], block, 1) == -1 && errno == EAGAIN);
    TIMES_OUT(recv(pair[0], block, 1, 0) == -1 && errno == EAGAIN);

    int semaphore = semget(IPC_PRIVATE, 1, 0600);
    int failure = semtimedop(semaphore, &(struct sembuf){.sem_op = -1}, 1, &wait_time) == -1 ? errno : 0;
    REQUIRE(semctl(semaphore, 0, IPC_RMID) == 0 && failure == EAGAIN);
}

static void transfer_in_one_call(void) {
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    for (size_t index = 0; index < sizeof block; index++)
        block[index] = (char)(index % 251);
    pid_t reader = fork();
    if (reader == 0) {
        static char copy[BLOCK_BYTES];
        start_storm(SIG_IGN, 0);
        nanosleep(&wait_time, NULL);
        _exit(recv(pair[1], copy, sizeof copy, MSG_WAITALL) != sizeof copy || memcmp(copy, block, sizeof copy) != 0);
    }
    close(pair[1]);
    REQUIRE(write(pair[0], block, sizeof block / 2) == sizeof block / 2);
    nanosleep(&wait_time, NULL);
    REQUIRE(send(pair[0], block + (sizeof block / 2), sizeof block / 2, 0) == sizeof block / 2);
    int status = -1;
    REQUIRE(waitpid(reader, &status, 0) == reader && status == 0);
}

static void *make_prompt_calls(void *unused) {
    for (int turn = 0; turn < 3000; turn++) {
        int file = open("/dev/null", O_WRONLY);
        REQUIRE(file >= 0 && write(file, "x", 1) == 1 && close(file) == 0);
    }
    return unused;
}

/* The busy thread often takes the signal that woke the waiting one. */
static void wait_beside_a_busy_thread(void) {
    int set = epoll_create1(0);
    pthread_t busy;
    REQUIRE(pthread_create(&busy, NULL, make_prompt_calls, NULL) == 0);
    while (pthread_tryjoin_np(busy, NULL) != 0)
        REQUIRE(epoll_wait(set, &(struct epoll_event){0}, 1, 5) == 0);
}

static void do_nothing(int number) {
    (void)number;
}

int main(void) {
    start_storm(SIG_IGN, 0);
    wait_in_every_way();
    transfer_in_one_call();
    wait_beside_a_busy_thread();

    start_storm(do_nothing, 0);
    make_prompt_calls(NULL);
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    REQUIRE(read(ends[0], block, 1) == -1 && errno == EINTR);
    ssize_t written = write(ends[1], block, sizeof block);
    REQUIRE(written > 0 && written < BLOCK_BYTES);

    start_storm(do_nothing, SA_RESTART);
    REQUIRE(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) == -1 && errno == EINTR);
    return 0;
}
