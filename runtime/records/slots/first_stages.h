/* The first stages of the most frequent entry points. */
#pragma once

#include "base/base.h"

/* The same as records_forget, and quicker for a short range. */
KEEPS_REGISTERS void forget_in_stages(uintptr_t start, size_t size);

/* Where the stages end when they cannot do all. */

KEEPS_REGISTERS uintptr_t check_call_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_pass_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_vtable_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS void define_slowly(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void forget_slowly(uintptr_t start, size_t size);
/* These two go on once the first word's record is in flight. */
KEEPS_REGISTERS void finish_define(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void finish_forget(uintptr_t start, size_t size);
