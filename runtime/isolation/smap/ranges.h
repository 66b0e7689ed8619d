/* The host side's list of the process's mappings, in order of address. All of these need the lock. */
#pragma once

#include <sys/mman.h>

#include "isolation/smap/host.h"

#define ANY_ACCESS (PROT_READ | PROT_WRITE | PROT_EXEC)
#define RANGE_GROWS_DOWN 0x10
#define RANGE_NOT_INHERITED 0x20 /* by the child of a fork */
#define RANGE_SEGMENT 0x40       /* from shmat; it is never joined to a neighbour */
#define RANGE_SCANNED 0x80

void ranges_read_from_kernel(void);

/* The first range that ends above the address, or NULL. Any change to the list invalidates the pointer. */
const struct range *range_from(uintptr_t address);
const struct range *range_at(uintptr_t address);

void ranges_add(uintptr_t start, uintptr_t end, unsigned flags);
void ranges_remove(uintptr_t start, uintptr_t end);
void ranges_change(uintptr_t start, uintptr_t end, unsigned cleared, unsigned set);
void ranges_remove_uninherited(void);
