/* The pages of a domain. Each function needs HIDDEN_WRITING. */
#pragma once

#include <sys/mman.h>

#include "base/kernel.h"
#include "domain/state.h"

bool map_domain_pages(const struct domain HIDDEN *domain, uintptr_t start, size_t size);
void unmap_domain_pages(uintptr_t start, size_t size);

bool map_stack(struct domain HIDDEN *domain);
void unmap_stack(struct domain HIDDEN *domain);
/* Gives the key to all of the domain's pages, and to their records. */
bool set_domain_key(struct domain HIDDEN *domain, int key);

/* Discards the heap, and the frames from the stack pointer up. The thread must be in no domain. */
void empty_memory(struct domain HIDDEN *domain, uintptr_t stack_pointer);

static inline bool give_key(uintptr_t start, size_t size, int key) {
    return KERNEL_CALL(SYS_pkey_mprotect, start, size, PROT_READ | PROT_WRITE, key) == 0;
}
