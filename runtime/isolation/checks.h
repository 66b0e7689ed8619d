#ifndef BAILEY_ISOLATION_CHECKS_H
#define BAILEY_ISOLATION_CHECKS_H

#include "core/base.h"

/* The range touches protected memory. The place is the site, or failing that the instruction. */
_Noreturn void report_closed_access(uintptr_t start, size_t size, unsigned access, const char *site,
                                    uintptr_t instruction);

#endif
