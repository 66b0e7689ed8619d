/* Which code addresses a pointer may hold when no record vouches for it. */
#ifndef BAILEY_INTEGRITY_ENTRIES_H
#define BAILEY_INTEGRITY_ENTRIES_H

#include "core/hidden.h"

/* Values such as SIG_IGN and SQLITE_TRANSIENT, which cannot be code. */
static inline bool is_sentinel(uintptr_t value) {
    return value + PAGE_BYTES < 2 * PAGE_BYTES;
}

static inline uintptr_t HIDDEN *cache_entry(uintptr_t cache, uintptr_t address) {
    return hidden_table(cache) + ((address >> BAILEY_CACHE_SHIFT) & (BAILEY_CACHE_ENTRIES - 1));
}

/* Of the functions that a domain may call under guard. */
static inline uintptr_t HIDDEN *callee_cache_entry(uintptr_t address) {
    return HIDDEN_AT(uintptr_t, HIDDEN_CALLEE_CACHE) + ((address >> BAILEY_CACHE_SHIFT) & (BAILEY_CACHE_ENTRIES - 1));
}

/* Whether the address is in an executable segment of a loaded file. */
bool is_loaded_code(uintptr_t address);

/* The entry check: an address in loaded code must start a function whose address was taken, or be a foreign entry.
 * Any other address passes, since it is either generated code or cannot run. */
bool passes_entry_check(uintptr_t value);

/* Whether code built without Bailey could have come by this function's address on its own. */
bool is_foreign_entry(uintptr_t value);

/* A slot's record, or 0 if what lies there was left by a return address: those are never cleared. */
uintptr_t slot_record(uintptr_t slot);

/* Whether the address is anywhere inside a hardened function. */
bool is_hardened_code(uintptr_t address);

void clear_code_caches(void);

#endif
