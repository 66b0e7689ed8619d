#pragma once

#include "domain/state.h"

/* Makes a system call that may wait. The kernel gets the access to memory that the domain's own code would. */
long call_for_domain(struct domain HIDDEN *domain, long number, const long arguments[6]);
