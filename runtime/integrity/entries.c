#include "integrity/entries.h"

#include "core/dynamic.h"
#include "core/functions.h"
#include "integrity/foreign.h"
#include "integrity/records.h"
#include "integrity/traps.h"

static bool find_code(uintptr_t address, struct module *module) {
    return module_containing(address, module) && module_has_code(module, address, 1);
}

bool is_loaded_code(uintptr_t address) {
    struct module module;
    return find_code(address, &module);
}

static bool is_exported(const struct module *module, uintptr_t address) {
    uintptr_t start = 0;
    return exported_symbol_containing(module, address, &start) && start == address;
}

static bool starts_foreign_function(const struct module *module, uintptr_t address) {
    if (function_prefix(module, address) || is_system_address(module, address))
        return false;
    struct function function;
    if (function_containing(module, address, &function))
        return function.start == address || is_exported(module, address);
    /* With no unwind entry nothing says where functions start. In a hardened file this might be the padding that
     * leads into one, so a relocation must vouch for it. */
    return !module_is_hardened(module) ||
           module_takes_address(module, (struct bailey_extent){(const char *)address, 1});
}

bool is_foreign_entry(uintptr_t value) {
    if (tag_get(value) == TAG_FOREIGN_ENTRY)
        return true;
    struct module module;
    if (!find_code(value, &module))
        return false;
    if (!starts_foreign_function(&module, value) &&
        !foreign_module_takes((struct bailey_extent){(const char *)value, 1}))
        return false;
    tag_set(value, TAG_FOREIGN_ENTRY);
    return true;
}

static bool unit_takes_address(const struct bailey_unit *unit, const void *address) {
    for (uint32_t index = 0; index < unit->entry_count; index++)
        if (unit_entries(unit)[index] == (uintptr_t)address)
            return true;
    return false;
}

static bool hardened_module_takes(const struct module *module, const void *address) {
    return any_unit(module, unit_takes_address, address);
}

static bool is_entry(const struct module *module, uintptr_t value) {
    const struct bailey_function_prefix *prefix = function_prefix(module, value);
    if ((prefix && (prefix->flags & BAILEY_FUNCTION_ADDRESS_TAKEN)) || is_trap(value) || tag_get(value) == TAG_ENTRY)
        return true;
    if (!prefix && is_foreign_entry(value))
        return true;
    /* A library's exports count, because a foreign plugin loader may have looked them up. */
    bool taken = hardened_module_takes(module, (const void *)value) ||
                 (prefix && !module_is_main(module) && is_exported(module, value)) ||
                 any_module(hardened_module_takes, (const void *)value);
    if (taken && tag_get(value) != TAG_FOREIGN_ENTRY)
        tag_set(value, TAG_ENTRY);
    return taken || is_foreign_entry(value);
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
    if (is_loaded_code(address) && tag_get(address) != TAG_FOREIGN_ENTRY)
        tag_set(address, TAG_ENTRY);
}

uintptr_t slot_record(uintptr_t slot) {
    const uintptr_t plt_entry_bytes = 16;
    uintptr_t record = record_get(slot);
    struct module module;
    struct function function;
    if (!record || record >= USER_ADDRESS_LIMIT || !find_code(record, &module) ||
        !function_containing(&module, record, &function) || function.start == record)
        return record;
    /* The entries of a PLT, and our traps, share one unwind entry. */
    return record % plt_entry_bytes == 0 && passes_entry_check(record) ? record : 0;
}

bool is_hardened_code(uintptr_t address) {
    uintptr_t HIDDEN *cached = cache_entry(BAILEY_HARDENED_CACHE, address);
    if (*cached == address >> BAILEY_CACHE_SHIFT)
        return true;
    struct module module;
    struct function function;
    if (!find_code(address, &module) || !module_is_hardened(&module))
        return false;
    if (!function_prefix(&module, address) &&
        !(function_containing(&module, address, &function) && function_prefix(&module, function.start)))
        return false;
    HIDDEN_WRITING;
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
    clear_cache(hidden_table(BAILEY_ENTRY_CACHE));
    clear_cache(hidden_table(BAILEY_HARDENED_CACHE));
    if (has_domains())
        clear_cache(callee_cache_entry(0));
}
