/* The entry check, which is all that protects a relaxed slot. An answer comes from a function's prefix, from the units'
 * tables of addresses taken, or from searching foreign files. That is slow, so it is kept in the function's tag, and in
 * a cache that inline code reads. */
#include "records/slots/entries.h"

#include "base/dynamic.h"
#include "base/functions.h"
#include "process/loader.h"
#include "records/slots/failures.h"
#include "records/slots/foreign.h"
#include "records/slots/mentions.h"
#include "records/table.h"
#include "records/tags.h"

static bool find_code(uintptr_t address, struct module *module) {
    return module_containing(address, module) && module_has_code(module, address, 1);
}

/* Like find_code, but first moves `address` from a PLT entry to the function behind it. */
static bool find_function(uintptr_t *address, struct module *module) {
    if (!find_code(*address, module))
        return false;
    uintptr_t target = function_prefix(module, *address) ? 0 : behind_plt(module, *address);
    if (target)
        *address = target;
    return !target || find_code(target, module);
}

bool is_loaded_code(uintptr_t address) {
    struct module module;
    return find_code(address, &module);
}

void add_function_fact(uintptr_t address, enum function_fact fact) {
    if (!(tag_get(address) & fact) && is_loaded_code(address))
        tag_change(address, 0, fact);
}

bool is_in_system(uintptr_t function) {
    if (is_known_as_system(function))
        return true;
    struct module module;
    uintptr_t code = function;
    if (!find_function(&code, &module) || !is_system_address(&module, code))
        return false;
    HIDDEN_WRITING;
    *cache_entry(BAILEY_HARDENED_CACHE, function) = ~function;
    return true;
}

void distrust_function(uintptr_t function) {
    add_function_fact(function, FUNCTION_IS_DISTRUSTED);
    HIDDEN_WRITING;
    *cache_entry(BAILEY_ENTRY_CACHE, function) = 0;
}

void trust_function(uintptr_t function) {
    if ((tag_get(function) & FUNCTION_IS_DISTRUSTED) && is_loaded_code(function))
        tag_change(function, FUNCTION_IS_DISTRUSTED, 0);
}

static bool is_exported(const struct module *module, uintptr_t address) {
    uintptr_t start = 0;
    return exported_symbol_containing(module, address, &start) && start == address;
}

static struct bailey_extent only(uintptr_t address) {
    return (struct bailey_extent){(const char *)address, 1};
}

/* The search reads the whole file, so a failure is remembered too. */
static bool own_file_takes(const struct module *module, uintptr_t address) {
    if (tag_get(address) & FUNCTION_WAS_SEARCHED_FOR)
        return false;
    bool found = foreign_data_holds(module, address) || foreign_code_mentions(module, only(address));
    if (!found)
        tag_change(address, 0, FUNCTION_WAS_SEARCHED_FOR);
    return found;
}

static bool starts_foreign_function(const struct module *module, uintptr_t address) {
    if (function_prefix(module, address) || is_system_address(module, address))
        return false;
    struct function function;
    if (function_containing(module, address, &function))
        return function.start == address || is_exported(module, address);
    /* With no unwind entry nothing says where functions start. In a hardened file this might be the padding that
     * leads into one, so something must refer to it. */
    return !module_is_hardened(module) || module_takes_address(module, only(address)) ||
           own_file_takes(module, address);
}

bool is_foreign_entry(uintptr_t value) {
    struct module module;
    if (!find_code(value, &module))
        return false;
    if (tag_get(value) & FUNCTION_IS_FOREIGN_ENTRY)
        return true;
    if (!starts_foreign_function(&module, value) && !foreign_module_takes(only(value)))
        return false;
    tag_change(value, 0, FUNCTION_IS_FOREIGN_ENTRY);
    return true;
}

bool is_foreign_taken(uintptr_t value) {
    struct module module;
    if (!find_code(value, &module) || is_in_system(value))
        return false;
    if (!foreign_module_takes(only(value)) &&
        !(starts_foreign_function(&module, value) && own_file_takes(&module, value)))
        return false;
    tag_change(value, 0, FUNCTION_IS_FOREIGN_TAKEN | FUNCTION_IS_FOREIGN_ENTRY);
    return true;
}

static bool unit_takes_address(const struct bailey_unit *unit, const void *address) {
    for (uint32_t index = 0; index < unit->entry_count; index++)
        if (unit_entries(unit)[index] == (uintptr_t)address)
            return true;
    return false;
}

static bool is_taken_by_hardened_code(const struct module *module, uintptr_t value) {
    const struct bailey_function_prefix *prefix = function_prefix(module, value);
    /* A library's exports count, because a foreign plugin loader may have looked them up. */
    return (prefix && (prefix->flags & BAILEY_FUNCTION_ADDRESS_TAKEN)) ||
           any_unit(module, unit_takes_address, (const void *)value) ||
           (prefix && !module_is_main(module) && is_exported(module, value)) ||
           any_loaded_unit(unit_takes_address, (const void *)value);
}

static bool is_entry(const struct module *module, uintptr_t value) {
    uint8_t facts = tag_get(value);
    if (facts & (FUNCTION_IS_DISTRUSTED | FUNCTION_IS_ENTRY | FUNCTION_IS_FOREIGN_ENTRY))
        return !(facts & FUNCTION_IS_DISTRUSTED);
    uint64_t key = search_key(SEARCH_FOR_ENTRY, NULL, value, 0, false);
    if (has_failed_before(key))
        return false;
    const struct bailey_function_prefix *prefix = function_prefix(module, value);
    if ((prefix && (prefix->flags & BAILEY_FUNCTION_ADDRESS_TAKEN)) ||
        (!prefix && starts_foreign_function(module, value)))
        return true;
    uintptr_t target = value;
    struct module home;
    if (is_taken_by_hardened_code(module, value) ||
        (find_function(&target, &home) && target != value && is_taken_by_hardened_code(&home, target))) {
        tag_change(value, 0, FUNCTION_IS_ENTRY);
        return true;
    }
    if (is_foreign_entry(value))
        return true;
    note_failure(key);
    return false;
}

bool passes_entry_check(uintptr_t value) {
    uintptr_t HIDDEN *cached = cache_entry(BAILEY_ENTRY_CACHE, value);
    if (*cached == value || is_sentinel(value))
        return true;
    struct module module;
    if (find_code(value, &module) && !is_entry(&module, value))
        return false;
    HIDDEN_WRITING;
    if (value < USER_ADDRESS_LIMIT)
        *cached = value;
    return true;
}

/* The program looked this address up by name, which takes it. */
EXPORT void __bailey_note_entry(uintptr_t address) {
    hidden_enter();
    add_function_fact(address, FUNCTION_IS_ENTRY);
}

bool is_hardened_code(uintptr_t address) {
    uintptr_t HIDDEN *cached = cache_entry(BAILEY_HARDENED_CACHE, address);
    if (*cached == address >> BAILEY_CACHE_SHIFT)
        return true;
    struct module module;
    struct function function;
    uintptr_t code = address;
    if (!find_function(&code, &module) || !module_is_hardened(&module))
        return false;
    if (!function_prefix(&module, code) &&
        !(function_containing(&module, code, &function) && function_prefix(&module, function.start)))
        return false;
    HIDDEN_WRITING;
    /* The cache has 16-byte blocks, and a PLT entry may share its block with that of a foreign function. */
    if (code == address)
        *cached = address >> BAILEY_CACHE_SHIFT;
    return true;
}

static void clear_cache(volatile uintptr_t HIDDEN *entries) {
    /* Reading first keeps untouched pages untouched. */
    for (size_t index = 0; index < BAILEY_CACHE_ENTRIES; index++)
        if (entries[index])
            entries[index] = 0;
}

void clear_code_caches(void) {
    HIDDEN_WRITING;
    clear_cache(HIDDEN_AT(uintptr_t, BAILEY_ENTRY_CACHE));
    clear_cache(HIDDEN_AT(uintptr_t, BAILEY_HARDENED_CACHE));
    if (has_domains())
        clear_cache(callee_cache_entry(0));
}
