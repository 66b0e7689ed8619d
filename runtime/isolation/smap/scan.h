/* In ring 0 nothing stops a privileged instruction, so code is searched for them before it first runs. */
#pragma once

#include "isolation/smap/host.h"

/* Needs the lock, and an executable range at the address. Returns the part of it that has passed, or ends the process.
 */
const struct range *scan_code_at(uintptr_t address);
