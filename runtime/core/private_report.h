#ifndef BAILEY_CORE_PRIVATE_REPORT_H
#define BAILEY_CORE_PRIVATE_REPORT_H

#include "core/base.h"

/* For libbailey-private. The place is the first of the instructions that lies in untrusted code. No address of data
 * is shown, since it may have been computed from a secret. */
EXPORT _Noreturn void __bailey_report_private(const char *problem, const uintptr_t *instructions, size_t count);

#endif
