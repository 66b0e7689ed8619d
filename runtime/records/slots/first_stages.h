/* The first stages of the most frequent entry points. */
#pragma once

/* For logged_entries.S, which can see no C. first_stages.c checks them. */
#define FIXED_LOGS_QUICKLY (HIDDEN_FIXED + 27)
#define KNOWN_MASK 0x3ff8

#ifndef __ASSEMBLER__
#include "base/base.h"

/* The same as records_forget, and quicker for a short range. */
KEEPS_REGISTERS void forget_in_stages(uintptr_t start, size_t size);

/* Where logged_entries.S goes on. */

KEEPS_REGISTERS uintptr_t check_call_logging(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_pass_logging(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_vtable_logging(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS void define_unlogged(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void define_logging(uintptr_t slot, uintptr_t value);

/* Where the stages end when they cannot do all. */

KEEPS_REGISTERS uintptr_t check_call_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_pass_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS uintptr_t check_vtable_slowly(uintptr_t slot, uintptr_t value, const char *site);
KEEPS_REGISTERS void define_slowly(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void forget_slowly(uintptr_t start, size_t size);
/* These two go on once the first word's record is in flight. */
KEEPS_REGISTERS void finish_define(uintptr_t slot, uintptr_t value);
KEEPS_REGISTERS void finish_forget(uintptr_t start, size_t size);
#endif
