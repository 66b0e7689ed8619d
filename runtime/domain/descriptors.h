/* Which descriptors are a domain's: those that it opened, and that nobody has closed since. */
#pragma once

#include "domain/state.h"

/* False if the domain has as many as can be tracked. */
bool remember_descriptor(struct domain HIDDEN *domain, int descriptor);
/* Whether it is the domain's, or a descendant's. */
bool owns_descriptor(const struct domain HIDDEN *domain, int descriptor);
/* Before anybody closes or replaces it. */
void forget_descriptor(int descriptor);
/* Closes what the domain owns from `first` to `last`. */
void close_own_descriptors(struct domain HIDDEN *domain, unsigned first, unsigned last);

/* The rest need ON_BEHALF_OF. The new ones are those of the call that has just ended. */
void close_new_descriptors(struct domain HIDDEN *domain);
void keep_new_descriptors(struct domain HIDDEN *domain);
void close_all_descriptors(struct domain HIDDEN *domain);
/* Leaves them all to its parent. */
void disown_descriptors(struct domain HIDDEN *domain);
