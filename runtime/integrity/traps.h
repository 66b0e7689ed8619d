/* A value that fails its check on the way somewhere else may be a callback that was never set and will never be
 * called. It is replaced by a trap: a function that reports the violation if anything does call it. */
#ifndef BAILEY_INTEGRITY_TRAPS_H
#define BAILEY_INTEGRITY_TRAPS_H

#define TRAP_COUNT 256
#define TRAP_BYTES 16

#ifndef __ASSEMBLER__
#include "core/report.h"

/* Returns the value to go on with: a trap, or under on_violation=log the value that was found. */
uintptr_t defer_violation(const struct violation *violation);
bool is_trap(uintptr_t address);
#endif

#endif
