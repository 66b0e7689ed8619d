/* Starting and joining threads, and their keys. */
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include "base/fatal.h"
#include "private/handles.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

struct launch {
    void *(*run)(void *);
    void *argument;
    struct thread *thread;
    uint64_t signal_mask;
    sem_t is_registered;
};

/* Trusted code's keys must stay out of reach. */
static bool is_untrusted_key[PTHREAD_KEYS_MAX];

static void *run_thread(void *state) {
    struct launch *shared = state;
    while (sem_wait(&shared->is_registered) != 0) {
    }
    struct launch launch = *shared;
    free(shared);
    adopt_thread(launch.thread);
    restore_signals(launch.signal_mask);
    void *result = launch.run(launch.argument);
    /* A function that was cast to this type may leave anything in the register. */
    return private_is_callable(launch.run, BAILEY_HIDES_RAX) ? result : NULL;
}

/* Only the settings that have portals are taken, since the rest are pointers that untrusted code could forge. */
static int copy_attributes(pthread_attr_t *copy, const pthread_attr_t *attributes, size_t *stack_bytes, int *state) {
    pthread_attr_init(copy);
    if (!attributes)
        return 0;
    void *unused = NULL;
    pthread_attr_getstack(attributes, &unused, stack_bytes);
    pthread_attr_getdetachstate(attributes, state);
    pthread_attr_setdetachstate(copy, *state);
    return *stack_bytes ? pthread_attr_setstacksize(copy, *stack_bytes) : 0;
}

/* The new thread waits until its handles exist, with no signals until it has its data stacks. */
static int launch_thread(pthread_t *result, const pthread_attr_t *attributes, int state, struct launch *launch) {
    sem_init(&launch->is_registered, 0, 0);
    uint64_t mask = launch->signal_mask = block_all_signals();
    pthread_t id = 0;
    int error = pthread_create(&id, attributes, run_thread, launch);
    restore_signals(mask);
    if (error)
        return error;
    add_handle(RUNNING_THREAD, (void *)id);
    if (state == PTHREAD_CREATE_JOINABLE)
        add_handle(JOINABLE_THREAD, (void *)id);
    *result = id;
    return sem_post(&launch->is_registered);
}

int serve_pthread_create(pthread_t *result, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    check_callback(this_thread->visit, run, NEEDS_MORE_THAN(1));
    pthread_attr_t copy;
    size_t stack_bytes = 0;
    int state = PTHREAD_CREATE_JOINABLE;
    int error = copy_attributes(&copy, attributes, &stack_bytes, &state);
    if (error)
        return error;
    struct thread *thread = make_thread(stack_bytes);
    if (!thread)
        return EAGAIN;
    struct launch *launch = malloc(sizeof *launch);
    if (launch)
        *launch = (struct launch){.run = run, .argument = argument, .thread = thread};
    error = launch ? launch_thread(result, &copy, state, launch) : EAGAIN;
    if (error) {
        free(launch);
        discard_thread(thread);
    }
    return error;
}

int serve_pthread_attr_destroy(void) {
    return 0;
}

int serve_pthread_join(pthread_t id, void **result) {
    if (pthread_equal(id, pthread_self()))
        return EDEADLK;
    return remove_handle(JOINABLE_THREAD, (void *)id) ? pthread_join(id, result) : EINVAL;
}

int serve_pthread_detach(pthread_t id) {
    return remove_handle(JOINABLE_THREAD, (void *)id) ? pthread_detach(id) : EINVAL;
}

/* The process's first thread can be joined or detached too. */
void start_threads(void) {
    if (gettid() == getpid())
        add_handle(JOINABLE_THREAD, (void *)pthread_self());
}

pthread_t serve_pthread_self(void) {
    add_handle(RUNNING_THREAD, (void *)pthread_self());
    return pthread_self();
}

static void check_optional(const void *function, uint32_t forbidden) {
    if (function)
        check_callback(this_thread->visit, function, forbidden);
}

int serve_pthread_once(pthread_once_t *once, void (*function)(void)) {
    check_callback(this_thread->visit, function, NEEDS_MORE_THAN(0));
    return pthread_once(once, function);
}

int serve_pthread_atfork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void)) {
    check_optional(before, NEEDS_MORE_THAN(0));
    check_optional(in_parent, NEEDS_MORE_THAN(0));
    check_optional(in_child, NEEDS_MORE_THAN(0));
    return pthread_atfork(before, in_parent, in_child);
}

static bool owns_key(pthread_key_t key) {
    return key < PTHREAD_KEYS_MAX && __atomic_load_n(&is_untrusted_key[key], __ATOMIC_ACQUIRE);
}

int serve_pthread_key_create(pthread_key_t *result, void (*destroy)(void *)) {
    check_optional(destroy, NEEDS_MORE_THAN(1));
    pthread_key_t key = 0;
    int error = pthread_key_create(&key, destroy);
    if (!error) {
        __atomic_store_n(&is_untrusted_key[key], true, __ATOMIC_RELEASE);
        *result = key;
    }
    return error;
}

int serve_pthread_key_delete(pthread_key_t key) {
    bool was_owned = key < PTHREAD_KEYS_MAX && __atomic_exchange_n(&is_untrusted_key[key], false, __ATOMIC_ACQ_REL);
    return was_owned ? pthread_key_delete(key) : EINVAL;
}

void *serve_pthread_getspecific(pthread_key_t key) {
    return owns_key(key) ? pthread_getspecific(key) : NULL;
}

int serve_pthread_setspecific(pthread_key_t key, const void *value) {
    return owns_key(key) ? pthread_setspecific(key, value) : EINVAL;
}
