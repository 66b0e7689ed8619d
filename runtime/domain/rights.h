/* What each domain may do with the memory of the others, and the protection keys that enforce it under pkey. */
#pragma once

#include "domain/state.h"

#define MAY_READ BAILEY_GUARD_READ
#define MAY_WRITE (BAILEY_GUARD_READ | BAILEY_GUARD_WRITE)

/* NO_DOMAIN stands for the program itself, on either side. */
unsigned rights_over(const struct domain HIDDEN *domain, const struct domain HIDDEN *owner);
bool has_access(const struct domain HIDDEN *domain, uintptr_t start, size_t size, unsigned access);

/* Whether the address is in the domain or in a descendant, and so goes when the domain is emptied. */
bool goes_with(const struct domain HIDDEN *domain, uintptr_t address);

/* The end of the loans that cover an address with no gap; or the address itself, if none does. */
uintptr_t end_of_loans(const struct domain HIDDEN *domain, uintptr_t address);

/* What PKRU must be inside the domain, given what it is outside. */
static inline uint32_t pkru_inside(const struct domain HIDDEN *domain, uint32_t outside) {
    return (outside | WRITE_DISABLED_BITS | summary()->region_keys | summary()->domain_keys) & ~domain->open_keys;
}

/* Brings the thread's PKRU up to date with the domains that now exist. Not within HIDDEN_WRITING. */
static inline void refresh_keys(const struct domain HIDDEN *current) {
    if (current != NO_DOMAIN && current->mechanism == MECHANISM_PKEY)
        write_pkru(pkru_inside(current, read_pkru()));
    else if (domain_tables()->shared_keys)
        open_keys(domain_tables()->shared_keys);
}
