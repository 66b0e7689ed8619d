#include "suite.h"

#include <aio.h>
#include <semaphore.h>
#include <threads.h>

static sem_t go, done;

static void *poke_when_told(void *unused) {
    sem_wait(&go);
    poke(bytes);
    return NULL;
}

static void open_while_another_writes(void) {
    pthread_t thread;
    sem_init(&go, 0, 0);
    pthread_create(&thread, NULL, poke_when_told, NULL);
    make_vault();
    bailey_vault_open(vault);
    sem_post(&go);
    pthread_join(thread, NULL);
}

IS_STOPPED(closed_in_another_thread, PER_THREAD | BOTH, "write to a closed vault") {
    open_while_another_writes();
}

WORKS(pages_are_open_to_every_thread, PAGES | BOTH) {
    open_while_another_writes();
    EXPECT(bytes[PAGE] == 1);
}

static void *start_closed(void *unused) {
    expect_intact();
    return NULL;
}

static int start_closed_in_c11(void *unused) {
    expect_intact();
    return 0;
}

WORKS(new_threads_start_closed, PER_THREAD | BOTH) {
    make_vault();
    bailey_vault_open(vault);
    in_thread(start_closed, NULL);
    thrd_t thread;
    EXPECT(thrd_create(&thread, start_closed_in_c11, NULL) == thrd_success && thrd_join(thread, NULL) == thrd_success);
    EXPECT(can_write(bytes));
}

static void notified(union sigval unused) {
    expect_intact();
    sem_post(&done);
}

WORKS(threads_that_libc_starts_are_closed, PKEY | BOTH) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
    static char byte;
    struct aiocb request = {
        .aio_fildes = memfd_create("empty", 0), .aio_buf = &byte, .aio_nbytes = 1, .aio_sigevent = event};
    timer_t timer;
    sem_init(&done, 0, 0);
    make_vault();
    bailey_vault_open(vault);
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0 && sem_wait(&done) == 0);
    EXPECT(aio_read(&request) == 0 && sem_wait(&done) == 0);
    EXPECT(can_write(bytes));
}

WORKS(thread_arguments_in_a_vault, PER_THREAD | SEALED) {
    make_vault();
    struct {
        pthread_t thread;
        pthread_attr_t attributes;
    } *kept = (void *)((char *)bailey_vault_open(vault) + 64);
    pthread_attr_init(&kept->attributes);
    EXPECT(pthread_create(&kept->thread, &kept->attributes, start_closed, NULL) == 0);
    EXPECT(pthread_join(kept->thread, NULL) == 0);
}

static void *leave_open(void *unused) {
    return bailey_vault_open(vault);
}

WORKS(thread_exit_closes, ALL | BOTH) {
    make_vault();
    in_thread(leave_open, NULL);
    in_thread(start_closed, NULL);
    bailey_vault_destroy(vault);
}

static void use_and_close(void *unused) {
    poke(bytes);
    bailey_vault_close(vault);
}

static void *close_in_destructor(void *unused) {
    pthread_key_t key;
    pthread_key_create(&key, use_and_close);
    pthread_setspecific(key, bailey_vault_open(vault));
    return NULL;
}

WORKS(thread_destructors_keep_their_rights, ALL | SEALED) {
    make_vault();
    in_thread(close_in_destructor, NULL);
    expect_intact();
}

static void *wait_while_open(void *unused) {
    bailey_vault_open(vault);
    pthread_cleanup_push(use_and_close, NULL);
    // Cancellation then comes as a signal, wherever the thread has got to.
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&done);
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static pthread_t start_holder(void) {
    pthread_t thread;
    sem_init(&done, 0, 0);
    pthread_create(&thread, NULL, wait_while_open, NULL);
    sem_wait(&done);
    return thread;
}

WORKS(cancelled_thread_keeps_its_rights, ALL | SEALED) {
    make_vault();
    pthread_t thread = start_holder();
    EXPECT(pthread_cancel(thread) == 0 && pthread_join(thread, NULL) == 0);
    expect_intact();
}

IS_STOPPED(destroy_while_open_elsewhere, ALL | SEALED, "destruction of a vault that another thread has open") {
    make_vault();
    start_holder();
    bailey_vault_destroy(vault);
}

IS_STOPPED(close_for_another_thread, ALL | SEALED, "close of a vault that this thread does not have open") {
    make_vault();
    start_holder();
    bailey_vault_close(vault);
}

WORKS(child_loses_other_threads_rights, ALL | BOTH) {
    make_vault();
    start_holder();
    pid_t child = fork();
    if (child == 0) {
        expect_intact();
        bailey_vault_destroy(vault);
        _exit(0);
    }
    expect_clean_exit(child);
}

enum { WORKERS = 4, ROUNDS = 300 };

static void use_in_handler(int number) {
    poke(bailey_vault_open(vault));
    bailey_vault_close(vault);
}

static void *count_under_signals(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        int *counter = (int *)bailey_vault_open(vault) + 16;
        if (round % 8 == 0)
            kill(getpid(), SIGUSR1);
        if (round % 64 == 0)
            bailey_vault_destroy(bailey_vault_create(SIZE, flags));
        __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
        bailey_vault_close(vault);
    }
    return NULL;
}

WORKS(many_threads_share_one, ALL | BOTH) {
    make_vault();
    handle(SIGUSR1, use_in_handler, SA_RESTART);
    pthread_t threads[WORKERS];
    for (int index = 0; index < WORKERS; index++)
        pthread_create(&threads[index], NULL, count_under_signals, NULL);
    count_under_signals(NULL);
    for (int index = 0; index < WORKERS; index++)
        pthread_join(threads[index], NULL);
    expect_intact();
    EXPECT(((int *)bailey_vault_open(vault))[16] == (WORKERS + 1) * ROUNDS);
}
