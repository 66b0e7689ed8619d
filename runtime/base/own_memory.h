#pragma once

#include "base/kernel.h"

/* Whether a descriptor could be /proc/PID/mem of any process. Under `bailey run` it trips no seccomp filter. */
bool may_be_some_memory(int descriptor);
/* Whether a descriptor that has just been opened really is. */
bool is_some_memory(int descriptor);
/* Whether a descriptor that has just been opened is this process's /proc/PID/mem, under whatever name. */
bool is_own_memory(int descriptor);
