/* The pages of a domain: see memory.c. Each function needs HIDDEN_WRITING. */
#pragma once

#include <sys/mman.h>

#include "base/kernel.h"
#include "domain/state.h"

/* They start inaccessible. */
bool map_domain_pages(const struct domain HIDDEN *domain, uintptr_t start, size_t size);
void unmap_domain_pages(uintptr_t start, size_t size);

/* With the domain's variables. */
bool map_stack(struct domain HIDDEN *domain);
void unmap_stack(struct domain HIDDEN *domain);
/* Makes the stack and its mirror accessible down to an address in either. False if it is in neither, or is already. */
bool extend_stack(struct domain HIDDEN *domain, uintptr_t address);

/* Gives the key to all of the domain's pages, and to their records. */
bool set_domain_key(struct domain HIDDEN *domain, int key);

/* Discards and zeroes all that the domain could have written. The stack pointer, if any, says which frames have
 * records. The thread must be in no domain. */
void empty_memory(struct domain HIDDEN *domain, uintptr_t stack_pointer);
/* The pages' key must be open. */
void scrub(uintptr_t start, size_t size);

/* Also makes the pages writable. */
static inline bool give_key(uintptr_t start, size_t size, int key) {
    long call = domain_tables()->has_keys ? SYS_pkey_mprotect : SYS_mprotect;
    return KERNEL_CALL(call, start, size, PROT_READ | PROT_WRITE, key) == 0;
}
