#include "domain/rollback.h"

#include "base/copy.h"
#include "domain/belongings.h"
#include "domain/family.h"
#include "domain/memory.h"
#include "domain/switch.h"

/* More than any function of the runtime needs, with what it calls in libc. */
#define RUNTIME_STACK ((size_t)8 << 10)

bool is_in_some_domain(void) {
    return current_domain() != NO_DOMAIN;
}

void roll_back(struct fault fault) {
    struct domain HIDDEN *domain = current_domain();
    if (hidden_fixed()->keys_to_write)
        open_keys(hidden_fixed()->keys_to_write);
    fault.stack_pointer = fault.stack_pointer ?: (uintptr_t)__builtin_frame_address(0);
    hidden_store(&domain->fault, &fault, sizeof fault);
    domain->step.is_under_way = domain_thread.is_uninterruptible = false;
    bailey_domain_abandon(bailey_domain_way_out());
}

void roll_back_call(bailey_fault_cause cause, const char *problem, uintptr_t address, uintptr_t return_address) {
    roll_back((struct fault){
        .cause = cause,
        .breach = {.kind = "domain", .problem = problem, .instruction = return_address - 1, .address = address}});
}

void roll_back_whole_call(bailey_fault_cause cause, const char *problem) {
    roll_back_call(cause, problem, 0, current_domain()->call.function + 1);
}

/* There is no return from the handler to unblock its signal. */
void roll_back_from_handler(struct fault fault, const ucontext_t *frame) {
    struct domain HIDDEN *domain = current_domain();
    remember_signal_mask(domain,
                         domain->step.is_under_way ? domain->step.signal_mask : *(const uint64_t *)&frame->uc_sigmask);
    roll_back(fault);
}

void escalate(const struct domain HIDDEN *child) {
    struct fault fault;
    hidden_load(&fault, &child->fault, sizeof fault);
    fault.stack_pointer = 0;
    roll_back(fault);
}

void roll_back_violation(const struct violation *violation) {
    if (is_in_domain())
        roll_back((struct fault){.cause = BAILEY_FAULT_VIOLATION, .violation = *violation});
}

void roll_back_breach(const struct breach *breach) {
    if (is_in_domain())
        roll_back(
            (struct fault){.cause = breach->access ? BAILEY_FAULT_ACCESS : BAILEY_FAULT_VIOLATION, .breach = *breach});
}

/* A fiber's stack may be anywhere in the domain's heap. */
void roll_back_unless_on_own_stack(uintptr_t stack_pointer, uintptr_t return_address) {
    const struct domain HIDDEN *domain = current_domain();
    if (domain != NO_DOMAIN && domain_at(stack_pointer) != domain)
        roll_back_call(BAILEY_FAULT_ESCAPE, "longjmp out of a domain", 0, return_address);
}

/* The stack is extended now, since a fault would not be survived with signals blocked, or on a domain's behalf. */
void require_stack_of(size_t size) {
    struct domain HIDDEN *domain = current_domain();
    size_t depth = domain == NO_DOMAIN ? SIZE_MAX : stack_top(domain) - (uintptr_t)__builtin_frame_address(0);
    if (depth > BAILEY_DOMAIN_MAX_STACK || LIKELY(depth + size <= domain->stack_reach))
        return;
    HIDDEN_WRITING;
    if (!extend_stack(domain, stack_top(domain) - depth - size))
        roll_back_call(BAILEY_FAULT_STACK, "stack exhausted", 0, CALLER);
}

void require_stack(void) {
    require_stack_of(RUNTIME_STACK);
}

bool set_uninterruptible(bool is_set) {
    bool was_set = has_domains() && domain_thread.is_uninterruptible;
    if (has_domains())
        domain_thread.is_uninterruptible = is_set;
    return was_set;
}

_Unwind_Reason_Code bailey_domain_personality(void) {
    roll_back_whole_call(BAILEY_FAULT_ESCAPE, "uncaught exception");
}

void report_fault(struct domain HIDDEN *domain) {
    struct fault fault;
    hidden_load(&fault, &domain->fault, sizeof fault);
    domain->rollbacks++;
    /* The parent will report it. */
    if (!(domain->flags & BAILEY_DOMAIN_ESCALATE) || domain->parent == NO_DOMAIN)
        report_rollback(&fault.violation, &fault.breach);
    if (domain->rollback_limit && domain->rollbacks > domain->rollback_limit)
        report_breach(&(struct breach){.kind = "domain",
                                       .problem = "more rollbacks than the domain's limit",
                                       .instruction = domain->call.function});
}

EXPORT int bailey_domain_last_fault(const bailey_domain *domain, bailey_domain_fault *fault) {
    struct domain HIDDEN *child = NO_DOMAIN;
    int error = find_child(domain, calling_domain(), &child);
    if (error || !fault || fault->size < sizeof fault->size)
        return -(error ?: EINVAL);
    struct fault last = {.breach = {.kind = "", .problem = ""}};
    if (child->fault.cause)
        hidden_load(&last, &child->fault, sizeof last);
    const struct violation *violation = &last.violation;
    bailey_domain_fault whole = {
        .size = fault->size,
        .cause = last.cause,
        .signal = last.signal,
        .address = (void *)(violation->kind ? violation->slot : last.breach.address),
        .kind = violation->kind ?: last.breach.kind,
        .message = violation->kind ? violation->problem : last.breach.problem,
        .rollbacks = child->rollbacks,
    };
    size_t size = smaller(whole.size, sizeof whole);
    if (!isolation_allows((uintptr_t)fault, size, BAILEY_GUARD_WRITE))
        return -EFAULT;
    copy_slowly(fault, &whole, size);
    return BAILEY_OK;
}
