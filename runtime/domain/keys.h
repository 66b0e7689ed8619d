/* Sharing a few protection keys among many domains: see keys.c. Each function needs HIDDEN_WRITING. */
#pragma once

#include "domain/state.h"

/* These three need the tables locked. The first returns 0 or an errno. */
int start_using_keys(struct domain HIDDEN *domain);
/* The domain's pages go to the key of its heir, which may be NO_DOMAIN. */
bool stop_using_keys(struct domain HIDDEN *domain, struct domain HIDDEN *heir);
/* After a change in who may use whose memory. */
void update_open_keys(void);

/* For a domain that this thread has claimed. */
static inline bool can_run(const struct domain HIDDEN *domain) {
    return domain->mechanism != MECHANISM_PKEY || (domain->open_keys & key_bits(domain->key));
}

/* Gives `domain` a key of its own, and waits for one if need be. `running` is the domain that the thread is in or acts
 * for, whose PKRU must then be refreshed, or NO_DOMAIN. The keys in `kept` are not taken away. Returns 0 or an errno.
 */
int fetch_key(struct domain HIDDEN *domain, struct domain HIDDEN *running, uint32_t kept);

/* The owner of an address that the running domain may use, if that PKRU keeps it from doing so; or NO_DOMAIN. */
struct domain HIDDEN *owner_out_of_reach(const struct domain HIDDEN *running, uintptr_t address, uint32_t pkru);

void offer_key_slowly(struct domain HIDDEN *domain);

/* After a call, so that busy domains take turns. */
static inline void offer_key(struct domain HIDDEN *domain) {
    if (UNLIKELY(domain_tables()->key_waiters))
        offer_key_slowly(domain);
}
