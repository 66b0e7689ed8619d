/* The guest's page tables, which are a cache of the list of ranges: a page fault fills them, and a change to a mapping
 * empties them. All of these need the lock. */
#pragma once

#include "isolation/smap/host.h"

/* What one table of the lowest level covers. */
#define TABLE_REACH (2 * MIB)
/* An `access` bit, like the PROT_ bits: the page can be reached only while AC is set. */
#define USER_PAGE 0x100

void start_page_tables(void);
/* A zeroed page that the processor can reach. */
uint64_t *new_table(void);

/* The pool is where guest-physical memory starts. */
static inline uint64_t physical_address_of_table(const void *table) {
    return (uintptr_t)table - TABLE_POOL;
}

void map_own_page(struct processor *cpu, uintptr_t address, const void *table, unsigned access);
/* Maps the host's pages, all within one table's reach, at their own address plus `alias`. */
void map_pages(struct processor *cpu, uintptr_t start, uintptr_t end, uintptr_t alias, unsigned access);
/* Removes the pages for every processor. Call it before the kernel changes the mapping, since that change is what
 * flushes their TLBs. */
void unmap_pages(uintptr_t start, uintptr_t end);
void hide_vaults(struct processor *cpu);
