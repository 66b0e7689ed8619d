#ifndef BAILEY_INTEGRITY_GLOBALS_H
#define BAILEY_INTEGRITY_GLOBALS_H

#include "core/base.h"

/* Registers the variables of the file that holds the slot, if its constructor has yet to run. True if it did. */
bool register_globals_early(uintptr_t slot);

#endif
