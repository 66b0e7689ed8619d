/* Finding the monitor. There is no variable or descriptor to inherit: the runtime asks by a system call. */
#pragma once

#include "abi/log.h"
#include "base/kernel.h"

#define LOG_REQUEST(request, a, b, c, d) KERNEL_CALL(SYS_madvise, request, a, LOG_ADVICE, b, c, d)

extern __attribute__((visibility("hidden"))) const char log_stub[], stub_template[], stub_template_end[];
/* The copy of the stub from which the gate lets calls pass, or 0. */
extern __attribute__((visibility("hidden"))) uintptr_t unheld_stub;

/* Runs before the first record is written, and so before libc is ready. */
void log_attach(void);
/* Once the options are read. Puts the log behind the records' key, if they have one. */
void log_start(void);
