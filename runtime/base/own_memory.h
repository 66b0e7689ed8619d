#pragma once

#include "base/kernel.h"

/* Whether a descriptor that has just been opened is /proc/PID/mem of any process. */
bool is_some_memory(int descriptor);
/* Whether a descriptor that has just been opened is this process's /proc/PID/mem, under whatever name. */
bool is_own_memory(int descriptor);
