/* What a signal means to a thread that is in a domain, or that has touched one from outside. */
#include "base/kernel.h"
#include "domain/current.h"
#include "domain/interruptions.h"
#include "domain/keys.h"
#include "domain/loans.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "domain/rollback.h"
#include "domain/steps.h"
#include "domain/system_calls.h"
#include "isolation/pkey.h"
#include "process/signals.h"
#include "records/chunks.h"

#define WAS_DIVERTED 2 /* SYS_USER_DISPATCH, which libc's headers lack */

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

/* The frame holds the domain's registers, and is in ordinary memory. */
static void note_frame(const void *frame) {
    uintptr_t start = (uintptr_t)frame;
    if (domain_thread.number && start - domain_thread.signal_stack < domain_thread.signal_stack_size)
        domain_thread.lowest_frame = smaller(domain_thread.lowest_frame ?: UINTPTR_MAX, start);
}

/* Some of the domain's own pages are closed until they are written. */
static bool open_own_page(struct domain HIDDEN *domain, uintptr_t address) {
    HIDDEN_WRITING;
    if (!domain->errno_state.is_set_by_libc || address - (uintptr_t)errno_place_of(domain) >= PAGE_BYTES)
        return extend_stack(domain, address);
    reclaim_errno(domain);
    return true;
}

/* The address that a record is for, or else the address itself. */
static uintptr_t address_behind(uintptr_t address) {
    return overlaps_hidden_memory(address, 1) ? chunk_described_by(address - hidden_fixed()->base) : address;
}

/* For memory that the domain may use, but whose owner had no key when PKRU was last set. */
static bool open_other_domain(struct domain HIDDEN *domain, uintptr_t address, ucontext_t *frame) {
    uint32_t pkru = pkru_in_frame(frame);
    struct domain HIDDEN *owner = owner_out_of_reach(domain, address_behind(address), pkru);
    if (owner == NO_DOMAIN)
        return false;
    HIDDEN_WRITING;
    /* The instruction may need the one that was fetched last too. */
    if (fetch_key(owner, domain, key_bits(domain_thread.last_fetched_key)) != 0 && fetch_key(owner, domain, 0) != 0)
        return false;
    domain_thread.last_fetched_key = owner->key;
    /* The runtime may have opened ordinary memory for itself. */
    return set_pkru_in_frame(frame, pkru_inside(domain, pkru) & (pkru | ~key_bits(0)));
}

bool domain_settle_signal(int number, const siginfo_t *info, ucontext_t *frame) {
    if (!has_domains())
        return false;
    note_frame(frame);
    if (number == SIGSYS && info->si_code == WAS_DIVERTED && domain_thread.system_calls) {
        resume_diverted_call(info, frame);
        return true;
    }
    if (number == SIGSYS)
        return false;
    if (number == INTERRUPTION_SIGNAL && settle_interruption(info, frame))
        return true;
    struct domain HIDDEN *domain = current_domain();
    if (domain != NO_DOMAIN && number == SIGSEGV && info->si_code > 0 &&
        open_own_page(domain, (uintptr_t)info->si_addr))
        return true;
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
        fault.breach.address = domain->step.watched.start;
    } else if (has_own_keys && is_key_fault(number, info) &&
               (begin_step(domain, info, frame) || open_other_domain(domain, (uintptr_t)info->si_addr, frame))) {
        return true;
    }
    roll_back_from_handler(fault, frame);
}

/* libc's code that returns from a handler would have its system call diverted, perhaps with SIGSYS blocked. */
void domain_leave_handler(void *frame) {
    if (frame && has_domains() && domain_thread.system_calls && !runs_under_smap())
        ((void (**)(void))frame)[-1] = return_from_signal;
}

struct suspension domain_suspend(const void *frame) {
    if (!has_domains())
        return (struct suspension){0};
    note_frame(frame);
    /* They are saved as they are, since the thread may be halfway through name_current_domain. */
    struct suspension saved = {__bailey_domain_arena, domain_thread.number, domain_thread.system_calls,
                               domain_thread.errno_place};
    name_current_domain(NO_DOMAIN);
    refresh_keys(NO_DOMAIN);
    /* A handler that is left by longjmp leaves its signals blocked. */
    domain_thread.faults_are_unblocked = false;
    return saved;
}

void domain_resume(struct suspension saved) {
    if (!has_domains())
        return;
    __bailey_domain_arena = saved.arena;
    domain_thread.errno_place = saved.errno_place;
    domain_thread.system_calls = saved.system_calls;
    domain_thread.number = saved.number;
}
