/* What follows a violation: the end of the process, a rollback, or a line in the log and a count of its repeats. */
#include "process/report.h"

#include <errno.h>

#include <string.h>

#include "base/dynamic.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "process/hidden.h"
#include "process/hooks.h"
#include "process/ignore.h"
#include "process/outlet.h"
#include "process/repeats.h"
#include "process/report_file.h"
#include "process/report_text.h"

/* The process that holds the lock. A child of fork finds its parent's id here, and takes over. */
static long writer;

static uint64_t lock_reports(void) {
    uint64_t mask = block_all_signals();
    long self = KERNEL_CALL(SYS_getpid);
    while (__atomic_exchange_n(&writer, self, __ATOMIC_ACQUIRE) == self)
        KERNEL_CALL(SYS_sched_yield);
    return mask;
}

static void unlock_reports(uint64_t mask) {
    __atomic_store_n(&writer, 0, __ATOMIC_RELEASE);
    restore_signals(mask);
}

/* These two effects of an entry need code that the compiler adds only where a list asks for it. */
static void note_limits_of_lists(const struct violation *violation, const struct place *place, bool is_last) {
    static bool is_noted;
    if (!has_ignore_lists() || is_noted || violation->is_data || !*place->ignore_entry ||
        (!is_last && has_report_destination()))
        return;
    is_noted = true;
    TEXT(note, 320);
    text_add(&note, "  note      if the list was meant to cover this place: ignore= relaxes reads by name. What a fun: "
                    "entry's function writes, or a listed slot that is read through a pointer, needs -fbailey-ignore.");
    write_to_standard_error(&note, is_last);
}

static _Noreturn void abort_for(const struct violation *violation) {
    roll_back_violation(violation);
    HIDDEN_WRITING;
    lock_reports();
    note_limits_of_lists(violation, write_violation(violation, ACTION_ABORT), true);
    die_by_signal(SIGABRT);
}

void report_violation(const struct violation *violation) {
    start_runtime();
    if (!hidden_state()->log_only)
        abort_for(violation);
    require_stack();
    HIDDEN_WRITING;
    log_tolerated(violation);
    struct origin origin = {(uintptr_t)violation->site, violation->kind, NULL};
    if (count_repeat(origin))
        return;
    int saved_errno = errno;
    uint64_t mask = lock_reports();
    /* Another thread may have reported it meanwhile. */
    if (!count_repeat(origin)) {
        const struct place *place = write_violation(violation, ACTION_LOG);
        note_limits_of_lists(violation, place, false);
        start_counting(origin, place);
    }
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

/* Most first rollbacks of a correct program are for state that it sets up at its first use. */
static const char *advice_for(const struct breach *breach) {
    const char *for_statics =
        "if this sets up a static variable, run that code once before the first call; or lend the variable";
    struct module module;
    uintptr_t start = 0;
    if (!module_containing(breach->address, &module) || shift_of_instance(breach->address))
        return NULL;
    if (!breach->access) {
        const char *name = exported_symbol_containing(&module, breach->address, &start) ?: "";
        return strcmp(name, "__cxa_guard_acquire") == 0 || strcmp(name, "pthread_once") == 0 ||
                       strcmp(name, "call_once") == 0
                   ? for_statics
                   : NULL;
    }
    if (*breach->access != 'w' || module_has_read_only(&module, breach->address, 1))
        return NULL;
    if (is_system_address(&module, breach->address))
        return "this function of libc keeps state for the whole process; call it outside the domain";
    return module_is_main(&module) ? for_statics
                                   : "this is a library's variable; give the domain its own instance with "
                                     "bailey_domain_symbol, or if it is "
                                     "only being set up, run that code once before the first call";
}

/* Private mode's stacks and heaps are outside every domain, so its code faults at its first write. */
static const struct place *write_domain_breach(struct breach breach) {
    if (untrusted_function_name(breach.instruction))
        breach.problem = "code built with -fbailey-private cannot run inside a domain";
    else
        breach.advice = advice_for(&breach);
    return write_breach(&breach, ACTION_ROLLBACK);
}

void report_rollback(const struct violation *violation, const struct breach *breach) {
    struct origin origin = violation->kind
                               ? (struct origin){(uintptr_t)violation->site, violation->kind, violation->problem}
                               : (struct origin){(uintptr_t)breach->site, breach->kind, breach->problem};
    origin.address = origin.address ?: breach->instruction;
    if (count_repeat(origin))
        return;
    int saved_errno = errno;
    uint64_t mask = lock_reports();
    if (!count_repeat(origin))
        start_counting(origin,
                       violation->kind ? write_violation(violation, ACTION_ROLLBACK) : write_domain_breach(*breach));
    unlock_reports(mask);
    errno = saved_errno;
}

__attribute__((destructor(101))) static void write_counts_at_exit(void) {
    if (!has_counts())
        return;
    uint64_t mask = lock_reports();
    write_repeat_counts();
    unlock_reports(mask);
}
