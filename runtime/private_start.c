/* All that libbailey-private does when a process starts and when it forks, in order. It has no constructor: the first
 * untrusted file to be loaded starts it. */
#include <pthread.h>
#include <unistd.h>

#include "abi/private_services.h"
#include "private/checks.h"
#include "private/libc/start.h"
#include "private/space.h"

static _Thread_local bool is_starting INITIAL_EXEC;

static void before_fork(void) {
    pthread_mutex_lock(&space_lock);
}

static void in_parent(void) {
    pthread_mutex_unlock(&space_lock);
}

static void in_child(void) {
    pthread_mutex_unlock(&space_lock);
    if (this_thread)
        this_thread->id = gettid();
}

static void start_once(void) {
    is_starting = true;
    reserve_regions();
    prepare_threads();
    pthread_atfork(before_fork, in_parent, in_child);
    __bailey_judge_faults(report_if_region_fault);
    start_streams();
    start_character_classes();
    start_environment();
    start_options();
    start_time();
    start_sockets();
    start_threads();
    is_starting = false;
}

void private_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!is_starting)
        pthread_once(&once, start_once);
}

/* The program's real main. */
EXPORT int __bailey_private_start(int count, char **arguments, char **environment,
                                  int (*untrusted_main)(long count, char **arguments, char **environment)) {
    (void)environment;
    current_thread();
    if (!private_is_callable(untrusted_main, NEEDS_MORE_THAN(3)))
        private_violation("main takes more than its three arguments", CALLER);
    int status = untrusted_main(count, public_list(arguments, 0), public_environment());
    /* A main that returns nothing may leave a secret in the register. */
    return private_is_callable(untrusted_main, BAILEY_HIDES_RAX) ? status : 0;
}
