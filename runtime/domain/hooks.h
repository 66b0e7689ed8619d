/* What the rest of the runtime asks of domains. A process that has none pays one test for each. */
#ifndef BAILEY_DOMAIN_HOOKS_H
#define BAILEY_DOMAIN_HOOKS_H

#include <signal.h>

#include "core/hidden.h"
#include "core/report.h"

#define DOMAIN_ZONE_BYTES (DOMAIN_ZONE_END - DOMAIN_ZONE_START)

static inline bool has_domains(void) {
    return UNLIKELY(hidden_fixed()->has_domains);
}

static inline bool is_in_domain_zone(uintptr_t address) {
    return address - DOMAIN_ZONE_START < DOMAIN_ZONE_BYTES;
}

bool is_in_some_domain(void);

static inline bool is_in_domain(void) {
    return has_domains() && is_in_some_domain();
}

/* Whether the thread's domain, if it is in one, may make the access. Vaults and records are judged elsewhere. */
bool domain_allows(uintptr_t start, size_t size, unsigned access);
/* The key that a domain's pages have at this address, or 0. */
int domain_key_at(uintptr_t address);

/* Each returns only if the thread is in no domain. */
void roll_back_violation(const struct violation *violation);
void roll_back_breach(const struct breach *breach);
void roll_back_unless_on_own_stack(uintptr_t stack_pointer, uintptr_t return_address);

/* Before taking a lock, which a rollback for lack of stack would leave held. */
void require_stack(void);

/* First in the handler of a fault. True if it has dealt with the signal; it may not return at all. */
bool domain_settle_signal(int number, const siginfo_t *info, ucontext_t *frame);
/* Around the program's own handler, which runs outside any domain. */
uintptr_t domain_suspend(void);
void domain_resume(uintptr_t suspended);

#endif
