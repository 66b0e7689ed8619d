/* The ways the runtime ends a process. None allocates or runs the program's handlers. */
#pragma once

#include "base/base.h"

void write_all(int descriptor, const char *bytes, size_t size);

/* For what stops the runtime from working: prints one line and exits with status 1. */
_Noreturn void fatal(const char *message);
_Noreturn void fatal_mix_of_releases(void);

/* Returns the previous mask. */
uint64_t block_all_signals(void);
void restore_signals(uint64_t mask);
_Noreturn void die_by_signal(int number);
