/* What a signal means to a thread that is in a domain, or that has touched one from outside. */
#include "base/kernel.h"
#include "domain/belongings.h"
#include "domain/loans.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "domain/steps.h"
#include "isolation/pkey.h"
#include "process/signals.h"

static bool is_key_fault(int number, const siginfo_t *info) {
    return number == SIGSEGV && info->si_code == SEGV_PKUERR;
}

static const char *access_of(const ucontext_t *frame) {
    return frame->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE ? "write" : "read";
}

static bool settle_outside(int number, const siginfo_t *info, ucontext_t *frame) {
    greg_t *instruction = &frame->uc_mcontext.gregs[REG_RIP];
    if (*instruction == (greg_t)bailey_probe_write || *instruction == (greg_t)bailey_probe_read) {
        *instruction = (greg_t)bailey_probe_failed;
        return true;
    }
    if (is_key_fault(number, info) && (summary()->sealed_keys & key_bits(info->si_pkey)))
        report_breach(&(struct breach){.kind = "domain",
                                       .problem = *access_of(frame) == 'w' ? "write to a sealed domain"
                                                                           : "read of a sealed domain",
                                       .instruction = *instruction,
                                       .address = (uintptr_t)info->si_addr,
                                       .access = access_of(frame)});
    return false;
}

static bool is_past_stack(const struct domain HIDDEN *domain, uintptr_t address, uintptr_t stack_pointer) {
    uintptr_t below = stack_bottom(domain) - address;
    uintptr_t below_mirror = below + MIRROR_DISTANCE;
    /* Only a stack pointer near the end tells exhaustion from a stray access. */
    return (below - 1 < MIRROR_DISTANCE || below_mirror - 1 < BAILEY_MIRROR_REACH) &&
           stack_pointer < stack_bottom(domain) + PAGE_BYTES &&
           stack_bottom(domain) - stack_pointer + PAGE_BYTES < MIRROR_DISTANCE;
}

static const char *name_of(int number) {
    switch (number) {
    case SIGSEGV:
        return "segmentation fault";
    case SIGBUS:
        return "bus error";
    case SIGFPE:
        return "arithmetic fault";
    case SIGILL:
        return "illegal instruction";
    default:
        return "abort";
    }
}

static struct fault describe(const struct domain HIDDEN *domain, int number, const siginfo_t *info,
                             const ucontext_t *frame) {
    bool has_address = info->si_code > 0 && (number == SIGSEGV || number == SIGBUS);
    struct fault fault = {
        .cause = number == SIGABRT ? BAILEY_FAULT_ABORT : BAILEY_FAULT_SIGNAL,
        .signal = number,
        .breach = {.kind = "domain",
                   .problem = name_of(number),
                   .instruction = frame->uc_mcontext.gregs[REG_RIP],
                   .address = has_address ? (uintptr_t)info->si_addr : 0,
                   .access = has_address ? access_of(frame) : NULL},
        .stack_pointer = frame->uc_mcontext.gregs[REG_RSP],
    };
    if (has_address && is_past_stack(domain, fault.breach.address, fault.stack_pointer)) {
        fault.cause = BAILEY_FAULT_STACK;
        fault.breach.problem = "stack exhausted";
    } else if (is_key_fault(number, info) && !is_in_domain_zone(fault.stack_pointer)) {
        /* After a huge alloca, or a longjmp by foreign code. */
        fault.cause = BAILEY_FAULT_ESCAPE;
        fault.breach.problem = "stack pointer outside the domain";
    } else if (is_key_fault(number, info)) {
        fault.cause = BAILEY_FAULT_ACCESS;
        fault.breach.problem = *fault.breach.access == 'w' ? "write outside the domain" : "read outside the domain";
    }
    return fault;
}

/* What another process sends is for the program, wherever its thread happens to be. */
static bool is_own_doing(const siginfo_t *info) {
    return info->si_code > 0 ||
           (info->si_pid == KERNEL_CALL(SYS_getpid) && (info->si_code == SI_TKILL || info->si_code == SI_USER));
}

/* Whether the page's key is now one that allows the access. The kernel reports the current key, and a loan may have
 * begun or ended since the fault. */
static bool has_changed_key(const siginfo_t *info, const ucontext_t *frame) {
    uint32_t pkru = pkru_in_frame(frame);
    uint32_t forbidding = frame->uc_mcontext.gregs[REG_ERR] & FAULT_WAS_WRITE ? ~0U : ACCESS_DISABLED_BITS;
    return pkru && !(pkru & key_bits(info->si_pkey) & forbidding);
}

bool domain_settle_signal(int number, const siginfo_t *info, ucontext_t *frame) {
    if (!has_domains())
        return false;
    struct domain HIDDEN *domain = current_domain();
    bool has_own_keys = domain != NO_DOMAIN && domain->mechanism == MECHANISM_PKEY;
    if (is_key_fault(number, info) && has_changed_key(info, frame))
        return true;
    /* A thread gets the keys of unsealed domains when it first needs them. */
    if (!has_own_keys && is_key_fault(number, info) && (domain_tables()->shared_keys & key_bits(info->si_pkey)))
        return set_pkru_in_frame(frame, pkru_in_frame(frame) & ~domain_tables()->shared_keys);
    if (domain == NO_DOMAIN)
        return info->si_code > 0 && settle_outside(number, info, frame);
    if (number == SIGTRAP && !domain->step.is_under_way)
        return false;
    if (!is_own_doing(info))
        return false;
    struct fault fault = describe(domain, number, info, frame);
    if (number == SIGTRAP) {
        if (finish_step(domain, frame))
            return true;
        fault.cause = BAILEY_FAULT_ACCESS;
        fault.signal = 0;
        fault.breach.problem = "write outside the domain";
        fault.breach.address = domain->step.start;
    } else if (has_own_keys && is_key_fault(number, info) && begin_step(domain, info, frame)) {
        return true;
    }
    /* There is no return from this handler to unblock the signal. */
    remember_signal_mask(domain,
                         domain->step.is_under_way ? domain->step.signal_mask : *(const uint64_t *)&frame->uc_sigmask);
    roll_back(fault);
}

uintptr_t domain_suspend(void) {
    if (!has_domains())
        return 0;
    /* Both variables are saved as they are, since the thread may be halfway through set_current_domain. */
    uintptr_t suspended = ((uintptr_t)__bailey_domain_arena << 32) | domain_thread.number;
    set_current_domain(NO_DOMAIN);
    refresh_keys(NO_DOMAIN);
    /* A handler that is left by longjmp leaves its signals blocked. */
    domain_thread.faults_are_unblocked = false;
    return suspended;
}

void domain_resume(uintptr_t suspended) {
    if (!has_domains())
        return;
    __bailey_domain_arena = suspended >> 32;
    domain_thread.number = (uint32_t)suspended;
}
