/* The MAP_SHARED ranges of this process. Another process's stores to them leave no record here. */
#pragma once

#include "base/base.h"

void shared_memory_add(uintptr_t start, size_t size);
void shared_memory_remove(uintptr_t start, size_t size);
bool is_shared_memory(uintptr_t address);
/* MAP_DROPPABLE ranges are on the list too, since the kernel may zero them at any time. */
void droppable_memory_add(uintptr_t start, size_t size);
bool is_droppable_memory(uintptr_t address);
/* The size of the range that starts at the address, or 0. */
size_t shared_memory_size(uintptr_t start);

/* Drops the records of pages that are newly mapped or about to be unmapped, and takes them off this list. */
void forget_mapping(uintptr_t start, size_t size);
