#include "isolation/threads.h"

_Thread_local uint32_t thread_block_number;
