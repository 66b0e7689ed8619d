#include "domain/steps.h"

#include <dlfcn.h>
#include <errno.h>

#include "core/modules.h"
#include "domain/loans.h"
#include "domain/start.h"
#include "isolation/pkey.h"
#include "isolation/signals.h"

#define TRAP_FLAG 0x100

/* glibc describes its thread structure to debuggers: a member's size in bits, its count and its offset. */
#ifdef BAILEY_STATIC
extern __attribute__((weak)) const uint32_t _thread_db_pthread_cancelhandling[3];
#define CANCELLATION_MEMBER _thread_db_pthread_cancelhandling
#else
#define CANCELLATION_MEMBER dlsym(RTLD_DEFAULT, "_thread_db_pthread_cancelhandling")
#endif

void prepare_steps(void) {
    const uint32_t *member = CANCELLATION_MEMBER;
    domain_tables()->cancellation_offset = member ? member[2] : 0;
    __atomic_store_n(&domain_tables()->has_steps, true, __ATOMIC_RELEASE);
}

bool steps_are_prepared(void) {
    return __atomic_load_n(&domain_tables()->has_steps, __ATOMIC_ACQUIRE);
}

/* Empty unless the address is in some state of the thread that belongs to the libraries. */
static struct loan library_state_at(uintptr_t address) {
    uintptr_t cancellation = domain_tables()->cancellation_offset;
    const struct loan states[] = {
        {(uintptr_t)&errno, sizeof errno},
        {domain_thread.exception_state, domain_thread.exception_state ? EXCEPTION_STATE_BYTES : 0},
        {(uintptr_t)__builtin_thread_pointer() + cancellation, cancellation ? sizeof(int) : 0},
    };
    for (size_t index = 0; index < sizeof states / sizeof *states; index++)
        if (address - states[index].start < states[index].size)
            return states[index];
    return (struct loan){0};
}

/* A store that crosses into the page from the one before faults there first. What follows is more of the thread's
 * storage. */
static size_t bytes_before(const struct step HIDDEN *step) {
    return step->size ? smaller(WIDEST_STORE, step->start % PAGE_BYTES) : 0;
}

static size_t bytes_after(const struct step HIDDEN *step) {
    return step->size ? WIDEST_STORE : 0;
}

bool begin_step(struct domain HIDDEN *domain, uintptr_t address, ucontext_t *frame) {
    greg_t *registers = frame->uc_mcontext.gregs;
    struct loan state = library_state_at(address);
    struct step HIDDEN *step = &domain->step;
    bool is_allowed = state.size || is_in_loader(registers[REG_RIP]) ||
                      (!hidden_fixed()->records_key && is_record_of_loan(domain, address));
    if (!is_allowed || step->is_under_way || !(registers[REG_ERR] & FAULT_WAS_WRITE))
        return false;
    HIDDEN_WRITING;
    step->start = state.start;
    step->size = state.size;
    step->pkru = pkru_in_frame(frame);
    hidden_store(step->before, (const void *)(state.start - bytes_before(step)), bytes_before(step));
    hidden_store(step->after, (const void *)(state.start + state.size), bytes_after(step));
    /* The records of a loan from a domain have that domain's key. */
    uint32_t keys = key_bits(0) | (state.size || domain->parent == NO_DOMAIN ? 0 : domain->parent->open_keys);
    if (!set_pkru_in_frame(frame, step->pkru & ~keys))
        return false;
    registers[REG_EFL] |= TRAP_FLAG;
    /* A handler that ran in between could change the neighbours by right. */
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
    bool is_intact = put_back(step->start - bytes_before(step), step->before, bytes_before(step));
    is_intact &= put_back(step->start + step->size, step->after, bytes_after(step));
    return set_pkru_in_frame(frame, step->pkru) && is_intact;
}
