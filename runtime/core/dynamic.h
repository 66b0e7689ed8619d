/* A module's dynamic symbols and relocations. */
#ifndef BAILEY_CORE_DYNAMIC_H
#define BAILEY_CORE_DYNAMIC_H

#include "core/modules.h"

/* The name of the exported symbol that covers an address, or NULL. `start` receives where the symbol starts. */
const char *exported_symbol_containing(const struct module *module, uintptr_t address, uintptr_t *start);

/* Whether the module's relocations take an address in the range. Calls through the PLT take none. */
bool module_takes_address(const struct module *module, struct bailey_extent range);

/* The words through which the module's PLT makes its calls. */
struct bailey_extent module_call_slots(const struct module *module);

#endif
