/* The system log, without libc's syslog, which allocates and shares its connection and settings with the program. */
#pragma once

#include "base/text.h"

/* Returns a descriptor, or a negative errno. */
int system_log_connect(void);
/* `severity` is one of syslog's. Returns 0 or an errno. Only one thread at a time may be here. */
int system_log_write(int descriptor, int severity, const char *message);
