/* The MAP_SHARED ranges of this process. Another process's stores to them leave no record here. */
#ifndef BAILEY_INTEGRITY_SHARED_MEMORY_H
#define BAILEY_INTEGRITY_SHARED_MEMORY_H

#include "core/base.h"

void shared_memory_add(uintptr_t start, size_t size);
void shared_memory_remove(uintptr_t start, size_t size);
bool is_shared_memory(uintptr_t address);
/* The size of the range that starts at the address, or 0. */
size_t shared_memory_size(uintptr_t start);

#endif
