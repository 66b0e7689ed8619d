/* Writes that may fill a slot though their type says otherwise: a store at a computed offset, or any write in a
 * function that an ignore list names. The value becomes the slot's record if it passes the entry check, so reads stay
 * exact. */
#pragma once

#include "base/modules.h"

/* From now on, a write that is not known to be of a pointer is adopted if it is of one of the module's functions. */
void adopt_functions_of(const struct module *module);
