/* All that libbailey does when a process starts and when it forks, in order. There is no other constructor or fork
 * handler. libbailey-private is a library of its own, and has the same in private_start.c. */
#include <pthread.h>
#include <sys/single_threaded.h>

#include "base/unreserved.h"
#include "domain/family.h"
#include "domain/start.h"
#include "interpose/allocators.h"
#include "interpose/fast_calls.h"
#include "interpose/fast_streams.h"
#include "interpose/libc.h"
#include "interpose/movers.h"
#include "isolation/smap/smap.h"
#include "log/attach.h"
#include "process/earlier_threads.h"
#include "process/loader.h"
#include "records/data/lent.h"
#include "records/discarding.h"
#include "records/protection.h"

/* Stage 1, before libc is ready. Hardened ifunc resolvers run before any constructor, so this is a resolver too. The
 * loader relocates a library before those that need it, and the driver puts the archive first in a static link. */
static void (*resolve_early_start(void))(void) {
    hidden_create_window();
    log_attach();
    return hidden_create_window;
}
void early_start(void) __attribute__((ifunc("resolve_early_start")));
__attribute__((used, retain)) static void (*const early_start_reference)(void) = early_start;

/* Stage 2, from the constructor, or sooner if hardened code needs the options. Only the first call does anything. */
void start_runtime(void) {
    RO_AFTER_START static bool started;
    if (__atomic_load_n(&started, __ATOMIC_ACQUIRE) || __atomic_exchange_n(&started, true, __ATOMIC_ACQ_REL))
        return;
    /* Another copy of the runtime, as after dlmopen, may have protected the window already. */
    hidden_enter();
    HIDDEN_WRITING;
    isolation_start();
    options_apply(records_obstacle, mechanism_obstacle, domains_obstacle);
    if (!__libc_single_threaded)
        admit_earlier_threads();
}

static void before_fork(void) {
    hidden_enter();
    isolation_before_fork();
    loader_before_fork();
}

/* Domains come last, since they take the lock that isolation holds across the fork. */
static void in_child(void) {
    loader_in_child();
    isolation_in_child();
    data_follow_fork();
    end_loans_of_other_threads();
    domains_in_child();
}

/* Stage 3, before any of the program's own constructors. */
__attribute__((constructor(101))) static void finish_start(void) {
    start_runtime();

    /* Now, because dlsym is not safe in a signal handler and would clear the program's dlerror. */
    find_unreserved_functions();
    find_libc();
    find_next_functions();
    find_movers();
    find_allocators();
    find_way_of_cancelling();
    use_libc_copies();
    choose_stand_ins();
    start_rebinding();

    /* Registered this early, ours run inside the program's own handlers, which can therefore use vaults. */
    pthread_atfork(before_fork, isolation_in_parent, in_child);

    make_variables_read_only();
    /* Another copy of the runtime, as after dlmopen, has done the rest. */
    if (hidden_state()->is_started)
        return;
    hidden_state()->is_started = true;
    records_protect();
    speed_up_streams();
    log_start();
    smap_start();
}
