/* Under pkey all ordinary memory is read-only in a domain. Yet libc must set errno, the C++ library must count its
 * exceptions, the loader must bind functions, and inline code must write the records of a loan. Each such write faults,
 * and the fault's handler single-steps it: begin_step opens the key in the signal frame and sets the trap flag, the one
 * instruction runs, and on SIGTRAP finish_step closes the key again.
 *
 * A key opens far more than the one variable, so the bytes after a library's variable are saved before the step and
 * compared afterwards. */
#include "domain/steps.h"

#include "base/fatal.h"
#include "domain/libraries.h"
#include "domain/loans.h"
#include "isolation/pkey.h"
#include "process/signals.h"

#define TRAP_FLAG 0x100

/* How many bytes after a library's variable to save and compare. A store starts at the address where it faults, unless
 * the page before is writable. So it can overrun only into what follows, which is more thread-local storage. */
static size_t bytes_after(const struct step HIDDEN *step) {
    return step->size ? WIDEST_STORE : 0;
}

/* Ordinary memory that is on loan to another thread's domain has that domain's key, yet every domain may read it. */
static uint32_t keys_to_read(uintptr_t address, int key) {
    return is_in_domain_zone(address) ? 0 : domain_tables()->shared_keys & key_bits(key);
}

static uint32_t keys_to_write(const struct domain HIDDEN *domain, uintptr_t address, uintptr_t instruction) {
    if (library_state_at(address).size || belongs_to_loader(instruction))
        return key_bits(0);
    if (hidden_fixed()->records_key || !is_record_of_loan(domain, address))
        return 0;
    /* The records of a loan from a domain have that domain's key. */
    return key_bits(0) | (domain->parent == NO_DOMAIN ? 0 : domain->parent->open_keys);
}

bool begin_step(struct domain HIDDEN *domain, const siginfo_t *info, ucontext_t *frame) {
    greg_t *registers = frame->uc_mcontext.gregs;
    uintptr_t address = (uintptr_t)info->si_addr;
    struct step HIDDEN *step = &domain->step;
    uint32_t keys = registers[REG_ERR] & FAULT_WAS_WRITE
                        ? keys_to_write(domain, address, registers[REG_RIP])
                        : keys_to_read(address, (int)info->si_pkey) & ACCESS_DISABLED_BITS;
    if (!keys)
        return false;
    /* The instruction being stepped has faulted again. Another thread may have lent the page, changing its key. */
    if (step->is_under_way)
        return !(keys & WRITE_DISABLED_BITS) && set_pkru_in_frame(frame, pkru_in_frame(frame) & ~keys);
    struct address_range state = library_state_at(address);
    HIDDEN_WRITING;
    step->start = state.start;
    step->size = state.size;
    step->pkru = pkru_in_frame(frame);
    /* A handler that ran before the trap could rightly change the saved bytes, which would look like an overrun. */
    block_all_signals();
    hidden_store(step->after, (const void *)(state.start + state.size), bytes_after(step));
    if (!set_pkru_in_frame(frame, step->pkru & ~keys))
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
    bool is_intact = put_back(step->start + step->size, step->after, bytes_after(step));
    return set_pkru_in_frame(frame, step->pkru) && is_intact;
}
