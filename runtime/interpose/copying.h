#pragma once

#include "base/base.h"

/* Replaces copy_slowly with libc's memcpy and memmove. Call it after find_movers. */
void use_libc_copies(void);
/* For an untyped copy that is about to happen, in a thread that may not have entered the runtime. */
void carry_records(void *destination, const void *source, size_t size);
