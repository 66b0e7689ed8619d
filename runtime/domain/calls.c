/* One call of a domain. The caller claims the domain, so that no other thread can run it, begins the loans, and
 * switches to the domain's stack and rights (switch.S). A return and a fault both come back out of bailey_domain_enter.
 * After a fault, undo() releases the call's locks and descriptors, restores the loans, empties the domain and
 * reports. */

#include <string.h>

#include "base/kernel.h"
#include "domain/allocation.h"
#include "domain/belongings.h"
#include "domain/callees.h"
#include "domain/calls.h"
#include "domain/family.h"
#include "domain/interruptions.h"
#include "domain/keys.h"
#include "domain/libraries.h"
#include "domain/loans.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "domain/start.h"
#include "domain/switch.h"
#include "process/signals.h"
#include "records/ranges.h"

/* Room above the first frame, so that a short overflow meets a canary or a return check before the stack's end. */
#define HEADROOM 1024
/* So that each way of calling has code for only what it uses. */
#define SPECIALISED inline __attribute__((always_inline))

struct request {
    long (*function)(void *);
    void *argument;
    const bailey_range *loans;
    size_t loan_count;
    bool copies; /* the domain gets a copy of `size` bytes of the argument */
    size_t size;
    uintptr_t frames; /* the runtime's own frames lie below this */
};

static __attribute__((noinline)) uint64_t unblock_faults_slowly(void) {
    uint64_t faults = FAULT_SIGNALS;
    uint64_t before = 0;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_UNBLOCK, &faults, &before, sizeof faults);
    domain_thread.faults_are_unblocked = true;
    return before & faults;
}

/* A blocked fault would kill the process. Returns the fault signals that were blocked. */
static inline uint64_t unblock_faults(void) {
    return LIKELY(domain_thread.faults_are_unblocked) ? 0 : unblock_faults_slowly();
}

static void block_again(uint64_t faults) {
    if (LIKELY(!faults))
        return;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, &faults, NULL, sizeof faults);
    domain_thread.faults_are_unblocked = false;
}

struct way_out bailey_domain_way_out(void) {
    /* No need for current_domain's checks: this call has just set the number, and no domain can write it. */
    const struct call HIDDEN *call = &domain_tables()->domains[(domain_thread.number - 1) % DOMAIN_LIMIT].call;
    bool differs = call->caller_pkru && (uint32_t)call->caller_pkru != read_pkru();
    return (struct way_out){call->resume, differs ? call->caller_pkru : 0};
}

/* `opened` has the keys that the runtime opened for itself. */
static SPECIALISED struct outcome enter(struct domain HIDDEN *domain, long (*function)(void *), void *argument,
                                        uint32_t opened) {
    uint32_t outside = domain_tables()->has_keys ? read_pkru() : 0;
    uint32_t inside =
        domain->mechanism == MECHANISM_PKEY ? pkru_inside(domain, outside) : outside | opened | summary()->region_keys;
    domain->call.caller_pkru = domain_tables()->has_keys ? outside | SWITCH_KEYS : 0;
    struct thread_lists lists = take_thread_lists();
    go_inside(domain);
    struct outcome outcome = bailey_domain_enter(function, argument, stack_top(domain) - HEADROOM, &domain->call.resume,
                                                 inside == outside ? 0 : inside | SWITCH_KEYS);
    domain->call.resume = 0;
    go_outside(domain);
    restore_thread_lists(lists);
    return outcome;
}

static __attribute__((noinline)) struct outcome enter_to_construct(struct domain HIDDEN *domain, uint32_t opened) {
    instances_follow_thread(domain);
    if (!domain->is_unconstructed)
        return (struct outcome){0};
    struct outcome outcome = enter(domain, instances_construct, NULL, opened);
    instances_note_constructed(domain);
    return outcome;
}

static SPECIALISED struct outcome enter_for(struct domain HIDDEN *domain, const struct request *request,
                                            uint32_t opened) {
    domain->call.function = (uintptr_t)(request->function ?: instances_construct);
    struct outcome outcome =
        UNLIKELY(domain->instance_count) ? enter_to_construct(domain, opened) : (struct outcome){0};
    if (UNLIKELY(outcome.has_failed || !request->function))
        return outcome;
    bool is_refused = domain->mechanism == MECHANISM_GUARD && UNLIKELY(!may_be_called((uintptr_t)request->function));
    return enter(domain, is_refused ? refuse_callee : request->function,
                 is_refused ? (void *)request->function : request->argument, opened);
}

/* Registers and signal frames may hold what the domain was working on. */
static __attribute__((noinline)) void clear_traces(void) {
    bailey_clear_registers(domain_tables()->has_avx, domain_tables()->has_avx512);
    uintptr_t end = domain_thread.signal_stack + domain_thread.signal_stack_size;
    if (domain_thread.lowest_frame - domain_thread.signal_stack < domain_thread.signal_stack_size)
        explicit_bzero((void *)domain_thread.lowest_frame, end - domain_thread.lowest_frame);
    domain_thread.lowest_frame = 0;
}

/* Zeroes that the program finds locked may have been no lock, and the call's pointer to them a damaged one. */
static __attribute__((noinline)) bool leaves_doubtful_lock(struct domain HIDDEN *domain) {
    struct fault fault = {.cause = BAILEY_FAULT_CALL,
                          .breach = {.kind = "domain",
                                     .problem = "return with one of the program's locks held",
                                     .instruction = domain->call.function,
                                     .address = domain->parent == NO_DOMAIN ? doubtful_lock(domain) : 0}};
    if (fault.breach.address)
        hidden_store(&domain->fault, &fault, sizeof fault);
    return fault.breach.address;
}

static __attribute__((noinline)) void undo(struct domain HIDDEN *domain) {
    /* Locks go first: one may lie in a loan, whose old contents are about to be put back. */
    give_up_belongings(domain);
    end_loans(domain, true);
    empty_domain(domain, domain->fault.stack_pointer);
    log_send(LOG_ROLLED_BACK, domain->arena, domain->fault.cause);
    report_fault(domain);
}

/* The domain is claimed. Returns BAILEY_OK, BAILEY_ROLLED_BACK or a negative errno. */
static SPECIALISED int run(struct domain HIDDEN *domain, const struct request *request, long *result, uint32_t opened) {
    int error = LIKELY(thread_is_prepared(domain->mechanism)) ? 0 : prepare_thread(domain->mechanism);
    /* A handler on the signal stack cannot call a domain, whose signal frames would overwrite the handler's own. */
    if (error || request->frames - domain_thread.signal_stack < domain_thread.signal_stack_size)
        return -(error ?: ENOTSUP);
    error = LIKELY(can_run(domain)) ? 0 : fetch_key(domain, domain->parent, 0);
    if (error)
        return -error;
    uint64_t blocked = unblock_faults();
    error = request->loan_count ? begin_loans(domain, request->loans, request->loan_count, request->frames) : 0;
    error = error ?: start_clock(domain);
    if (UNLIKELY(error)) {
        end_loans(domain, false);
        block_again(blocked);
        return -error;
    }
    uint8_t outer_key = domain_thread.sealed_key;
    if (UNLIKELY(domain->is_sealed))
        domain_thread.sealed_key = domain->key;
    struct outcome outcome = enter_for(domain, request, opened);
    stop_clock(domain);
    bool has_failed = outcome.has_failed || (UNLIKELY(domain->call.lock_count) && leaves_doubtful_lock(domain));
    if (UNLIKELY(has_failed || domain->is_sealed || (domain->flags & BAILEY_DOMAIN_TRANSIENT))) {
        clear_traces();
        domain_thread.sealed_key = outer_key;
    }
    if (UNLIKELY(has_failed)) {
        undo(domain);
    } else {
        *result = outcome.result;
        if (UNLIKELY(has_belongings(domain)))
            pass_on_belongings(domain);
        if (domain->call.loan_count)
            end_loans(domain, false);
        if ((domain->flags & BAILEY_DOMAIN_TRANSIENT) && request->function)
            empty_domain(domain, 0);
    }
    block_again(blocked);
    return has_failed ? BAILEY_ROLLED_BACK : BAILEY_OK;
}

int construct_in(struct domain HIDDEN *domain, uint32_t opened) {
    long unused = 0;
    return run(domain, &(struct request){.frames = (uintptr_t)__builtin_frame_address(0)}, &unused, opened);
}

static SPECIALISED int run_on_copy(struct domain HIDDEN *domain, struct request request, long *result,
                                   uint32_t opened) {
    uint64_t blocked = unblock_faults();
    bool is_readable = can_reach(domain->parent, (uintptr_t)request.argument, request.size, BAILEY_GUARD_READ);
    block_again(blocked);
    uintptr_t copy = is_readable ? heap_allocate(domain, request.size, MALLOC_ALIGNMENT) : 0;
    if (!copy)
        return is_readable ? -ENOMEM : -EFAULT;
    {
        WITH_KEYS(own, keys_of(domain));
        copy_with_records(copy, (uintptr_t)request.argument, request.size, true);
    }
    request.argument = (void *)copy;
    int status = run(domain, &request, result, opened);
    release_block(domain, copy);
    return status;
}

static SPECIALISED int claim_and_run(const bailey_domain *handle, struct domain HIDDEN *caller,
                                     const struct request *request, long *result) {
    ON_BEHALF_OF(caller);
    struct domain HIDDEN *domain = NO_DOMAIN;
    int error = claim_child(handle, caller, &domain);
    if (error)
        return -error;
    int status = -EINVAL;
    if (request->function && domain->stack_size)
        status =
            request->copies ? run_on_copy(domain, *request, result, writing) : run(domain, request, result, writing);
    offer_key(domain);
    release_claim(domain);
    return status;
}

static SPECIALISED int call_for(struct domain HIDDEN *caller, const bailey_domain *handle,
                                const struct request *request, long *result) {
    if (caller != NO_DOMAIN && result && !isolation_allows((uintptr_t)result, sizeof *result, BAILEY_GUARD_WRITE))
        return -EFAULT;
    if (has_domains() && domain_tables()->shared_keys && (caller == NO_DOMAIN || caller->mechanism != MECHANISM_PKEY))
        refresh_keys(caller);
    long value = 0;
    /* A signal's handler may call, if only to be refused, while its thread is in a call already. */
    bool holds_cancellation = caller == NO_DOMAIN && !__libc_single_threaded && !domain_thread.may_be_cancelled;
    struct cancellation_modes modes = holds_cancellation ? hold_cancellation() : (struct cancellation_modes){0};
    int status = claim_and_run(handle, caller, request, &value);
    if (UNLIKELY(caller != NO_DOMAIN)) {
        /* Keys may have changed hands, and the child may have made or lost children of its own. */
        refresh_keys(caller);
        if (status == BAILEY_ROLLED_BACK && (domain_of(handle)->flags & BAILEY_DOMAIN_ESCALATE))
            escalate(domain_of(handle));
        stop_if_interrupted(caller);
    }
    if (status == BAILEY_OK && result)
        *result = value;
    if (holds_cancellation)
        release_cancellation(modes);
    return status;
}

static __attribute__((noinline)) int call_in_general(const bailey_domain *handle, const struct request *request,
                                                     long *result) {
    return call_for(calling_domain(), handle, request, result);
}

static inline bool program_is_calling(void) {
    return LIKELY(!domain_thread.number && hidden_fixed()->readiness == READY && hidden_fixed()->has_domains);
}

#define REQUEST(...)                                                                                                   \
    &(struct request) {                                                                                                \
        .function = function, .argument = (void *)argument,                                                            \
        .frames = (uintptr_t)__builtin_frame_address(0) + (2 * WORD_BYTES), __VA_ARGS__                                \
    }

EXPORT int bailey_domain_call(bailey_domain *domain, long (*function)(void *), void *argument, long *result) {
    return program_is_calling() ? call_for(NO_DOMAIN, domain, REQUEST(), result)
                                : call_in_general(domain, REQUEST(), result);
}

EXPORT int bailey_domain_call_lending(bailey_domain *domain, long (*function)(void *), void *argument, long *result,
                                      const bailey_range *loans, size_t count) {
    if (program_is_calling())
        return call_for(NO_DOMAIN, domain, REQUEST(.loans = loans, .loan_count = count), result);
    return call_in_general(domain, REQUEST(.loans = loans, .loan_count = count), result);
}

EXPORT int bailey_domain_call_copying(bailey_domain *domain, long (*function)(void *), const void *argument,
                                      size_t size, long *result) {
    return call_in_general(domain, REQUEST(.copies = true, .size = size), result);
}
