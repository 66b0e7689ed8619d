// Threads and signal handlers race on checked atomics, and share other checked data under locks.
// RUN: %same-as-plain -pthread -latomic -Wno-atomic-alignment
#include "../Inputs/legal.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 20000 };

struct pair {
    long first, second;
};

static struct {
    BAILEY_CHECKED atomic_int counter;
    BAILEY_CHECKED _Atomic unsigned char byte;
    BAILEY_CHECKED _Atomic long last_writer;
    BAILEY_CHECKED _Atomic double real;
    BAILEY_CHECKED _Atomic struct pair pair;
    BAILEY_CHECKED long by_builtin;
    BAILEY_CHECKED int by_sync;
    BAILEY_CHECKED atomic_flag spin_lock;
    BAILEY_CHECKED int under_spin_lock;
    BAILEY_CHECKED int under_mutex;
    // Neighbours in one word, each with its own thread.
    BAILEY_CHECKED unsigned char own[THREADS];
} shared = {.spin_lock = ATOMIC_FLAG_INIT};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static BAILEY_CHECKED volatile sig_atomic_t last_signal;
static BAILEY_CHECKED atomic_int signals, interrupted_counter;

static void each_operation(void) {
    BAILEY_CHECKED atomic_int number = 1;
    BAILEY_CHECKED int expected = 0, plain = 1, result;
    atomic_init(&number, 2);
    atomic_store(&number, atomic_load(&number) + 1);
    SHOW(atomic_exchange(&number, 12));
    SHOW(atomic_compare_exchange_strong(&number, &expected, 5));
    SHOW(expected);
    SHOW(atomic_compare_exchange_strong(&number, &expected, 5));
    SHOW(atomic_fetch_or(&number, 8));
    SHOW(number *= 3);
    SHOW(number--);
    SHOW(number);
    __atomic_store(&plain, &expected, __ATOMIC_RELEASE);
    __atomic_load(&plain, &result, __ATOMIC_ACQUIRE);
    SHOW(result);
    SHOW(__atomic_nand_fetch(&plain, 6, __ATOMIC_RELAXED));
    __atomic_exchange(&plain, &expected, &result, __ATOMIC_SEQ_CST);
    SHOW(result + plain);
    SHOW(__sync_val_compare_and_swap(&plain, 12, 13));
    SHOW(__sync_lock_test_and_set(&plain, 1));
    __sync_lock_release(&plain);
    SHOW(plain);
}

static void *race(void *argument) {
    long self = (long)argument;
    for (int round = 0; round < ROUNDS; round++) {
        atomic_fetch_add_explicit(&shared.counter, 1, memory_order_relaxed);
        shared.byte++;
        shared.last_writer = self;
        REQUIRE(shared.last_writer < THREADS && shared.counter > 0);
        shared.real += 1;
        struct pair old = shared.pair;
        while (!atomic_compare_exchange_weak(&shared.pair, &old, ((struct pair){old.first + 1, old.second + 2}))) {
        }
        __atomic_add_fetch(&shared.by_builtin, 1, __ATOMIC_RELAXED);
        __sync_fetch_and_add(&shared.by_sync, 1);
        while (atomic_flag_test_and_set(&shared.spin_lock))
            sched_yield();
        shared.under_spin_lock++;
        atomic_flag_clear(&shared.spin_lock);
        pthread_mutex_lock(&mutex);
        shared.under_mutex++;
        pthread_mutex_unlock(&mutex);
        shared.own[self]++;
    }
    return NULL;
}

static void threads(void) {
    pthread_t racers[THREADS];
    for (long index = 0; index < THREADS; index++)
        REQUIRE(pthread_create(&racers[index], NULL, race, (void *)index) == 0);
    for (int index = 0; index < THREADS; index++)
        REQUIRE(pthread_join(racers[index], NULL) == 0);
    struct pair pair = shared.pair;
    SHOW(shared.counter + shared.byte + shared.real + pair.second + shared.by_builtin + shared.by_sync);
    SHOW(shared.under_spin_lock + shared.under_mutex + shared.own[0] + shared.own[THREADS - 1]);
}

static void on_signal(int number) {
    REQUIRE(last_signal >= 0);
    last_signal = number;
    interrupted_counter += 2;
    signals++;
}

static atomic_bool sent_all;

static void *send_signals(void *target) {
    for (int sent = 0; sent < ROUNDS; sent++)
        REQUIRE(pthread_kill(*(pthread_t *)target, SIGUSR1) == 0);
    sent_all = true;
    return NULL;
}

static void handlers(void) {
    pthread_t self = pthread_self(), sender;
    signal(SIGUSR1, on_signal);
    REQUIRE(pthread_create(&sender, NULL, send_signals, &self) == 0);
    unsigned own = 0;
    while (!sent_all || !signals) {
        REQUIRE(last_signal == 0 || last_signal == SIGUSR1);
        last_signal = 0;
        interrupted_counter++;
        own++;
    }
    signal(SIGUSR1, SIG_IGN);
    REQUIRE(pthread_join(sender, NULL) == 0);
    SHOW(interrupted_counter - own - 2 * signals);
}

int main(void) {
    each_operation();
    threads();
    handlers();
}
