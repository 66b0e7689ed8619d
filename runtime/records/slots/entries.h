/* Which code addresses a pointer may hold when no record vouches for it. */
#pragma once

#include "process/hidden.h"

/* Values such as SIG_IGN and SQLITE_TRANSIENT, which cannot be code. */
static inline bool is_sentinel(uintptr_t value) {
    return value + PAGE_BYTES < 2 * PAGE_BYTES;
}

static inline uintptr_t HIDDEN *cache_entry(uintptr_t cache, uintptr_t address) {
    return HIDDEN_AT(uintptr_t, cache) + ((address >> BAILEY_CACHE_SHIFT) & (BAILEY_CACHE_ENTRIES - 1));
}

/* The entry for an address in the cache of functions that a domain may call under guard. */
static inline uintptr_t HIDDEN *callee_cache_entry(uintptr_t address) {
    return HIDDEN_AT(uintptr_t, HIDDEN_CALLEE_CACHE) + ((address >> BAILEY_CACHE_SHIFT) & (BAILEY_CACHE_ENTRIES - 1));
}

/* What is known of a function, as the bits of its tag. */
enum function_fact {
    FUNCTION_IS_ENTRY = 1,
    FUNCTION_IS_FOREIGN_ENTRY = 2,
    FUNCTION_IS_FOREIGN_TAKEN = 4,
    FUNCTION_WAS_SEARCHED_FOR = 8, /* its file was searched, and no foreign code there takes its address */
    FUNCTION_IS_DATA = 16,         /* the program has turned its address into a number or a data pointer */
    FUNCTION_IS_GIVEN = 32,        /* the program has shown it to foreign code other than libc */
    FUNCTION_IS_DISTRUSTED = 64    /* a doubtful pointer to it has gone where only the entry check follows */
};

/* Does nothing unless the address is in loaded code. */
void add_function_fact(uintptr_t address, enum function_fact fact);
void distrust_function(uintptr_t function);
void trust_function(uintptr_t function);

/* Whether the address is in an executable segment of a loaded file. */
bool is_loaded_code(uintptr_t address);

/* Whether the function is libc's, the loader's or the runtime's, or a PLT entry for one. */
bool is_in_system(uintptr_t function);

/* The cache of hardened code has such functions too. They are inverted, so that inline code finds no match. */
static inline bool is_known_as_system(uintptr_t function) {
    return function < USER_ADDRESS_LIMIT && *cache_entry(BAILEY_HARDENED_CACHE, function) == ~function;
}

/* The entry check: an address in loaded code must start a function whose address was taken, or be a foreign entry.
 * Any other address passes, since it is either generated code or cannot run. */
bool passes_entry_check(uintptr_t value);

/* Whether code built without Bailey could have come by this function's address on its own. */
bool is_foreign_entry(uintptr_t value);
/* Whether foreign code does take the function's address, and the function is not libc's or the loader's. */
bool is_foreign_taken(uintptr_t value);

/* Whether the address is anywhere inside a hardened function. */
bool is_hardened_code(uintptr_t address);

void clear_code_caches(void);
