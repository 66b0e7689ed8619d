/* Where a module's functions start and end, and which of them are hardened. */
#pragma once

#include "base/modules.h"

struct function {
    uintptr_t start;
    size_t size;
};

/* These three read the unwind table, so they miss functions that have no entry there. */
size_t function_count(const struct module *module);
struct function function_at_index(const struct module *module, size_t index);
bool function_containing(const struct module *module, uintptr_t address, struct function *function);

/* NULL unless a hardened function starts at the address. */
const struct bailey_function_prefix *function_prefix(const struct module *module, uintptr_t address);

/* Where a PLT entry leads, or 0 if no PLT entry is at the address. A pointer to an ifunc holds a PLT entry, and so does
 * a pointer to a library's function in a program that is not position-independent. */
uintptr_t behind_plt(const struct module *module, uintptr_t address);
