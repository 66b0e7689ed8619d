/* What follows a violation: the end of the process, a rollback, or a line in the log and a count of its repeats. */
#include "process/report.h"

#include <errno.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "process/hidden.h"
#include "process/hooks.h"
#include "process/report_text.h"

#define REMEMBERED_PLACES 1024

struct logged_place {
    uintptr_t origin; /* a site, or an instruction */
    const char *kind;
    const char *problem;
    uint64_t repeats;
    struct place place; /* a copy, since the site's library may be closed before the counts are printed */
};

/* The places that have been reported. Adding one needs the lock, `writer`. */
static struct logged_place logged[REMEMBERED_PLACES];
static size_t logged_count;
static long logging_process;

/* The process that holds the lock. A child of fork finds its parent's id here, and takes over. */
static long writer;

static uint64_t lock_reports(void) {
    uint64_t mask = block_all_signals();
    long self = KERNEL_CALL(SYS_getpid);
    while (__atomic_exchange_n(&writer, self, __ATOMIC_ACQUIRE) == self)
        KERNEL_CALL(SYS_sched_yield);
    if (logging_process != self)
        logged_count = 0;
    logging_process = self;
    return mask;
}

static void unlock_reports(uint64_t mask) {
    __atomic_store_n(&writer, 0, __ATOMIC_RELEASE);
    restore_signals(mask);
}

/* Takes no lock: entries are only ever added. Once there is no room, the last entry counts the rollbacks at every new
 * place. */
static bool count_repeat(uintptr_t origin, const char *kind, const char *problem) {
    size_t count = __atomic_load_n(&logged_count, __ATOMIC_ACQUIRE);
    for (struct logged_place *entry = logged; entry < logged + count; entry++) {
        if ((entry->origin == origin && entry->kind == kind && entry->problem == problem) ||
            (problem && entry == logged + REMEMBERED_PLACES - 1)) {
            __atomic_fetch_add(&entry->repeats, 1, __ATOMIC_RELAXED);
            return true;
        }
    }
    return false;
}

static void start_counting(uintptr_t origin, const char *kind, const char *problem, const struct place *place) {
    if (logged_count == REMEMBERED_PLACES)
        return;
    logged[logged_count] = (struct logged_place){origin, kind, problem, 0, *place};
    __atomic_store_n(&logged_count, logged_count + 1, __ATOMIC_RELEASE);
}

void forget_repeats(void) {
    logged_count = 0;
}

void report_violation(const struct violation *violation) {
    int saved_errno = errno;
    start_runtime();
    if (!hidden_state()->log_only)
        roll_back_violation(violation);
    else
        require_stack();
    HIDDEN_WRITING;
    uint64_t mask = lock_reports();
    if (!hidden_state()->log_only) {
        write_violation(violation, ACTION_ABORT);
        die_by_signal(SIGABRT);
    }
    log_tolerated(violation);
    if (!count_repeat((uintptr_t)violation->site, violation->kind, NULL))
        start_counting((uintptr_t)violation->site, violation->kind, NULL, write_violation(violation, ACTION_LOG));
    unlock_reports(mask);
    errno = saved_errno;
}

void report_breach(const struct breach *breach) {
    start_runtime();
    roll_back_breach(breach);
    lock_reports();
    write_breach(breach, ACTION_ABORT);
    die_by_signal(SIGABRT);
}

/* Private mode's stacks and heaps are outside every domain, so its code faults at its first write. */
static const struct place *write_domain_breach(struct breach breach) {
    if (untrusted_function_name(breach.instruction))
        breach.problem = "code built with -fbailey-private cannot run inside a domain";
    return write_breach(&breach, ACTION_ROLLBACK);
}

void report_rollback(const struct violation *violation, const struct breach *breach) {
    const char *kind = violation->kind ?: breach->kind;
    const char *problem = violation->kind ? violation->problem : breach->problem;
    uintptr_t origin = (uintptr_t)(violation->kind ? violation->site : breach->site) ?: breach->instruction;
    if (count_repeat(origin, kind, problem))
        return;
    int saved_errno = errno;
    uint64_t mask = lock_reports();
    start_counting(origin, kind, problem,
                   violation->kind ? write_violation(violation, ACTION_ROLLBACK) : write_domain_breach(*breach));
    unlock_reports(mask);
    errno = saved_errno;
}

__attribute__((destructor(101))) static void write_repeat_counts(void) {
    if (!logged_count)
        return;
    uint64_t mask = lock_reports();
    for (size_t index = 0; index < logged_count; index++)
        if (logged[index].repeats)
            write_repeats(logged[index].kind, &logged[index].place, logged[index].repeats + 1);
    unlock_reports(mask);
}
