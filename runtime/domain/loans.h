/* Ranges of the caller's memory that a domain may write during one call. Each function needs ON_BEHALF_OF. */
#pragma once

#include "domain/state.h"

/* Returns 0 or an errno. Whatever lies below `frames` on the stack is the runtime's own. */
int begin_loans(struct domain HIDDEN *domain, const bailey_range *loans, size_t count, uintptr_t frames);
void end_loans(struct domain HIDDEN *domain, bool restore);
void drop_loan_copies(struct domain HIDDEN *domain);

/* Whether the caller could make the access itself. Faults must be unblocked. */
bool can_reach(const struct domain HIDDEN *caller, uintptr_t start, size_t size, unsigned access);

/* The keys that a loan's pages, or their records, may have. */
static inline uint32_t keys_of_loans(const struct domain HIDDEN *domain) {
    bool is_sealed_in = domain->parent != NO_DOMAIN && domain->parent->is_sealed;
    return key_bits(0) | domain_tables()->shared_keys | (is_sealed_in ? summary()->sealed_keys : 0);
}

/* Whether the address is in the records of a loan. */
bool is_record_of_loan(const struct domain HIDDEN *domain, uintptr_t address);

/* In switch.S: each returns whether the access worked. A fault there must resume at bailey_probe_failed. */
__attribute__((visibility("hidden"))) bool bailey_probe_write(uintptr_t address);
__attribute__((visibility("hidden"))) bool bailey_probe_read(uintptr_t address);
__attribute__((visibility("hidden"))) void bailey_probe_failed(void);
