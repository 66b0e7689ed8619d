/* Under pkey all ordinary memory is read-only in a domain. Yet the domain may write the part of a loan that is not a
 * whole page, and inline code that loan's records. libc must set its errno, the C++ library must count its exceptions,
 * and the loader must bind functions. Each such write faults, and the fault's handler single-steps it: begin_step opens
 * the key in the signal frame and sets the trap flag, the one instruction runs, and on SIGTRAP finish_step closes the
 * key again.
 *
 * A key opens far more than what may be written. So the instruction's width is worked out first, and where that leaves
 * a doubt, the bytes in question are saved before the step and compared afterwards. */
#include "domain/steps.h"

#include "base/fatal.h"
#include "domain/errno_place.h"
#include "domain/libraries.h"
#include "domain/loans.h"
#include "domain/rights.h"
#include "domain/stores.h"
#include "isolation/pkey.h"
#include "process/loader.h"
#include "process/signals.h"

#define TRAP_FLAG 0x100
#define DIRECTION_FLAG 0x400

struct permit {
    uint32_t keys; /* 0 if the access is forbidden */
    struct address_range watched;
    bool sets_errno;
};

/* For a store that may write from `address` to `end`. One that faults at the start of a page may have begun before it.
 */
static struct permit permit_up_to(struct store store, uintptr_t address, uintptr_t end, uint32_t keys) {
    if (store.width && store.width <= end - address)
        return (struct permit){.keys = keys};
    if (!store.width || (store.is_exact && address % PAGE_BYTES))
        return (struct permit){0};
    uintptr_t next_page = align_up(address + 1, PAGE_BYTES);
    uintptr_t last = address + store.width;
    WITH_KEYS(opened, keys);
    if (last > next_page && !kernel_can_read(next_page, 1))
        last = next_page;
    return (struct permit){.keys = keys, .watched = {end, last - end}};
}

static struct permit permit_write(const struct domain HIDDEN *domain, uintptr_t address, const ucontext_t *frame) {
    uintptr_t instruction = frame->uc_mcontext.gregs[REG_RIP];
    struct address_range state = library_state_at(address, is_in_libc(instruction));
    if (state.size) {
        struct permit permit = permit_up_to(store_in(frame), address, state.start + state.size, key_bits(0));
        permit.sets_errno = state.start == (uintptr_t)domain_thread.libc_errno;
        return permit;
    }
    if (belongs_to_loader(instruction))
        return (struct permit){.keys = key_bits(0)};
    if (end_of_loans(domain, address) != address)
        return permit_up_to(store_in(frame), address, end_of_loans(domain, address), keys_of_loans(domain));
    bool is_record = !hidden_fixed()->records_key && is_record_of_loan(domain, address);
    return (struct permit){.keys = is_record ? keys_of_loans(domain) : 0};
}

/* Ordinary memory that is on loan to another thread's domain has that domain's key, yet every domain may read it. A
 * loan may have a key too, if it is another domain's memory. */
static struct permit permit_read(const struct domain HIDDEN *domain, uintptr_t address, int key) {
    uint32_t keys = end_of_loans(domain, address) != address || is_record_of_loan(domain, address)
                        ? keys_of_loans(domain)
                    : is_in_domain_zone(address) ? 0
                                                 : domain_tables()->shared_keys;
    return (struct permit){.keys = keys & key_bits(key) & ACCESS_DISABLED_BITS};
}

/* The trap would come after every round of `rep`. So its rounds in this page of a loan are done here. */
static bool repeat_in_loan(const struct domain HIDDEN *domain, uintptr_t address, ucontext_t *frame) {
    greg_t *registers = frame->uc_mcontext.gregs;
    struct store store = store_in(frame);
    if (!store.is_repeated || (uintptr_t)registers[REG_RDI] != address || (registers[REG_EFL] & DIRECTION_FLAG))
        return false;
    size_t room = smaller(end_of_loans(domain, address) - address, bytes_to_boundary(address, PAGE_BYTES));
    size_t size = smaller(registers[REG_RCX], room / store.width) * store.width;
    uintptr_t source = registers[REG_RSI];
    WITH_KEYS(opened, keys_of_loans(domain) | domain->open_keys);
    if (!size ||
        (store.is_copy && !(isolation_allows(source, size, BAILEY_GUARD_READ) && kernel_can_read(source, size))))
        return false;
    for (size_t index = 0; index < size; index++)
        ((volatile uint8_t *)address)[index] = store.is_copy
                                                   ? ((volatile uint8_t *)source)[index]
                                                   : (uint64_t)registers[REG_RAX] >> (8 * (index % store.width));
    registers[REG_RDI] += (greg_t)size;
    registers[REG_RSI] += store.is_copy ? (greg_t)size : 0;
    registers[REG_RCX] -= (greg_t)(size / store.width);
    return true;
}

bool begin_step(struct domain HIDDEN *domain, const siginfo_t *info, ucontext_t *frame) {
    greg_t *registers = frame->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    struct step HIDDEN *step = &domain->step;
    bool is_write = registers[REG_ERR] & FAULT_WAS_WRITE;
    if (is_write && !step->is_under_way && end_of_loans(domain, address) != address &&
        repeat_in_loan(domain, address, frame))
        return true;
    struct permit permit =
        is_write ? permit_write(domain, address, frame) : permit_read(domain, address, (int)info->si_pkey);
    if (!permit.keys)
        return false;
    /* The instruction being stepped has faulted again. Another thread may have lent the page, changing its key. */
    if (step->is_under_way)
        return !is_write && set_pkru_in_frame(frame, pkru_in_frame(frame) & ~permit.keys);
    HIDDEN_WRITING;
    step->watched.start = permit.watched.start;
    step->watched.size = permit.watched.size;
    step->sets_errno = permit.sets_errno;
    step->pkru = pkru_in_frame(frame);
    if (permit.watched.size) {
        /* A handler that ran before the trap could rightly change the saved bytes, which would look like an overrun. */
        block_all_signals();
        WITH_KEYS(opened, permit.keys);
        for (size_t index = 0; index < permit.watched.size; index++)
            step->saved[index] = ((volatile uint8_t *)permit.watched.start)[index];
    }
    if (!set_pkru_in_frame(frame, step->pkru & ~permit.keys))
        return false;
    registers[REG_EFL] |= TRAP_FLAG;
    step->signal_mask = *(uint64_t *)&frame->uc_sigmask;
    *(uint64_t *)&frame->uc_sigmask = ~FAULT_SIGNALS;
    step->is_under_way = true;
    return true;
}

static bool put_back(uintptr_t start, const uint8_t HIDDEN *saved, size_t size) {
    bool was_intact = true;
    for (size_t index = 0; index < size; index++) {
        if (((volatile uint8_t *)start)[index] != saved[index]) {
            ((volatile uint8_t *)start)[index] = saved[index];
            was_intact = false;
        }
    }
    return was_intact;
}

bool finish_step(struct domain HIDDEN *domain, ucontext_t *frame) {
    struct step HIDDEN *step = &domain->step;
    HIDDEN_WRITING;
    step->is_under_way = false;
    frame->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    *(uint64_t *)&frame->uc_sigmask = step->signal_mask;
    if (step->sets_errno)
        follow_libc_errno(domain);
    WITH_KEYS(opened, step->watched.size ? keys_of_loans(domain) : 0);
    bool is_intact = put_back(step->watched.start, step->saved, step->watched.size);
    return set_pkru_in_frame(frame, step->pkru) && is_intact;
}
