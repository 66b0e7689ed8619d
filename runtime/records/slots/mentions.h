/* Searches a file's foreign code and data for uses of an address that no relocation names. */
#pragma once

#include "base/modules.h"

/* Whether an instruction computes an address in the range, or loads one from the file's constants. A call is no
 * mention. */
bool foreign_code_mentions(const struct module *module, struct bailey_extent range);

/* Whether the address is in the file's initialised data, outside all that hardened code defines. */
bool foreign_data_holds(const struct module *module, uintptr_t address);
