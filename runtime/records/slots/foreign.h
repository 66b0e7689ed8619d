/* Code built without Bailey writes slots with no event. These rules say when to believe what it left. */
#pragma once

#include "base/modules.h"

/* Whether the slot is open to writers that send no events: it is in shared memory, in a file's data but in no hardened
 * variable, or in a hardened variable that a foreign library names. */
bool slot_is_open_to_foreign_writes(uintptr_t slot);

/* Whether the relocations of a foreign file, other than libc and the loader, take an address in the range. */
bool foreign_module_takes(struct bailey_extent range);

/* Whether the program itself was built without Bailey, so that only libraries are hardened. */
bool host_is_foreign(void);

/* Finds the hardened variable or vtable that covers an address. */
bool hardened_variable_containing(uintptr_t address, struct bailey_extent *variable);
bool hardened_vtable_containing(uintptr_t address, struct bailey_extent *vtable);
