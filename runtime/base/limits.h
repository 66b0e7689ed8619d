/* The kernel's limits on a process's mappings, and the list of those mappings. */
#pragma once

#include "base/base.h"

/* Reads digits, in lower case, up to the first that is none. `end` may be NULL. */
uint64_t parse_number(const char *text, unsigned base, const char **end);

/* The soft limit, which is UINT64_MAX if there is none. */
uint64_t resource_limit(int resource);

struct mapping {
    uintptr_t start;
    size_t size;
    int protection;
    bool is_main_stack;
};

/* Returns how many there were, or a negative errno, as when /proc is missing. `visit` may be NULL. */
long for_each_mapping(void (*visit)(const struct mapping *mapping, void *context), void *context);

/* Ends the process because the kernel refused that many more bytes, and names the limit that it enforced. */
_Noreturn void fatal_cannot_map(size_t size, int error);
