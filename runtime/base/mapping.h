#pragma once

#include "base/base.h"

/* Maps zeroed memory at exactly this address, and reserves no swap for it. Returns 0, EEXIST if something is there, or
 * another errno. */
int map_at(uintptr_t start, size_t size, int protection);
