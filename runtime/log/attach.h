/* Finding the monitor. There is no variable or descriptor to inherit: the runtime asks by a system call. */
#ifndef BAILEY_LOG_ATTACH_H
#define BAILEY_LOG_ATTACH_H

#include "abi/log.h"
#include "core/kernel.h"

#define LOG_REQUEST(request, a, b, c, d) KERNEL_CALL(SYS_madvise, request, a, LOG_ADVICE, b, c, d)

/* Runs before the first record is written, and so before libc is ready. */
void log_attach(void);
/* Once the options are read. Puts the log behind the records' key, if they have one. */
void log_start(void);

#endif
