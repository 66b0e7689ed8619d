#pragma once

#include "domain/state.h"

/* Runs the constructors of a claimed domain's new libraries. Needs HIDDEN_WRITING, and which keys that opened. Returns
 * BAILEY_OK, BAILEY_ROLLED_BACK or a negative errno. */
int construct_in(struct domain HIDDEN *domain, uint32_t opened);
