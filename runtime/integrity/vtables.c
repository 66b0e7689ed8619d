/* What happens when a vtable pointer differs from its record. */
#include "core/functions.h"
#include "core/report.h"
#include "integrity/entries.h"
#include "integrity/foreign.h"
#include "integrity/globals.h"
#include "integrity/logged_checks.h"
#include "integrity/records.h"

#define LARGEST_OBJECT ((intptr_t)1 << 31)

/* In the Itanium ABI, the offset to the top of the object and the type's description precede the functions. */
static bool looks_like_vtable(const struct module *module, uintptr_t value) {
    if (value % WORD_BYTES || !module_contains(module, value - (2 * WORD_BYTES)))
        return false;
    /* Some linkers leave a vtable that they copied into the program writable, and so does -z norelro. */
    bool never_sealed = !module_header(module, PT_GNU_RELRO) && !module_is_hardened(module);
    if (!never_sealed && !module_has_read_only(module, value - (2 * WORD_BYTES), 2 * WORD_BYTES))
        return false;
    intptr_t to_top = (intptr_t)load_word(value - (2 * WORD_BYTES));
    uintptr_t type = load_word(value - WORD_BYTES);
    struct module type_module;
    if (to_top <= -LARGEST_OBJECT || to_top >= LARGEST_OBJECT)
        return false;
    /* Without type descriptions, the zeroes at the head of the global offset table would pass too. */
    if (!type)
        return !module_header(module, PT_DYNAMIC) || !module_contains(module, value - (3 * WORD_BYTES)) ||
               load_word(value - (3 * WORD_BYTES)) != module_header(module, PT_DYNAMIC)->p_vaddr;
    return module_containing(type, &type_module);
}

static bool points_into(uintptr_t address, struct bailey_extent vtable) {
    return address - (uintptr_t)vtable.start < vtable.size && address % WORD_BYTES == 0;
}

static bool function_mentions(struct function function, struct bailey_extent range) {
    for (uintptr_t at = function.start; at + sizeof(int32_t) <= function.start + function.size; at++) {
        int32_t operand = 0;
        __builtin_memcpy(&operand, (const void *)at, sizeof operand);
        uintptr_t relative = at + sizeof operand + operand;
        if (points_into(relative, range) || points_into((uintptr_t)operand, range))
            return true;
    }
    return false;
}

/* A plain object or archive in a hardened file reaches a vtable with no dynamic relocation, so its code is searched. */
static bool linked_foreign_code_mentions(const struct module *module, struct bailey_extent vtable) {
    for (size_t index = 0, count = function_count(module); index < count; index++) {
        struct function function = function_at_index(module, index);
        /* libc constructs no objects, and has enough code to match anything by chance. */
        if (!function_prefix(module, function.start) && !is_system_address(module, function.start) &&
            module_has_code(module, function.start, function.size) && function_mentions(function, vtable))
            return true;
    }
    return false;
}

/* Whether foreign code could have constructed an object with this vtable. */
static bool is_foreign_vtable(uintptr_t value) {
    if (tag_get(value - 1) == TAG_FOREIGN_VTABLE)
        return true;
    struct module module;
    struct bailey_extent vtable;
    /* The pointer to a vtable with no functions is just past its end. */
    if (!module_containing(value - 1, &module) || is_system_address(&module, value) ||
        !looks_like_vtable(&module, value))
        return false;
    if (hardened_vtable_containing(value - 1, &vtable) && !foreign_module_takes(vtable) &&
        !linked_foreign_code_mentions(&module, vtable))
        return false;
    /* The top byte of the type's address, which no record needs: it is never a slot. */
    tag_set(value - 1, TAG_FOREIGN_VTABLE);
    return true;
}

static KEEPS_REGISTERS uintptr_t check_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    if (record_for(LOG_CHECK_VTABLE, slot, site) == value && value)
        return value;
    if (is_foreign_vtable(value)) {
        record_set(slot, value);
        return value;
    }
    register_globals_early(slot);
    struct violation violation = {
        .kind = "vtable",
        .problem = "overwritten before a use",
        .site = site,
        .slot = slot,
        .expected = slot_record(slot),
        .found = value,
    };
    if (violation.expected == value)
        return value;
    if (!violation.expected || violation.expected >= USER_ADDRESS_LIMIT) {
        violation.kind = "stale-pointer";
        violation.problem = "use of a destroyed, freed or forged object";
        violation.expectation = "nothing: no object is constructed here";
    }
    report_violation(&violation);
    return value;
}

LOGGED_CHECK(__bailey_check_vtable, LOG_CHECK_VTABLE, check_slowly)

/* For places in an ignore list: any real vtable will do. */
EXPORT_COLD uintptr_t __bailey_check_vtable_relaxed(uintptr_t value, const char *site) {
    hidden_enter();
    struct module module;
    if (!module_containing(value - 1, &module) || is_system_address(&module, value) ||
        !looks_like_vtable(&module, value))
        report_violation(&(struct violation){.kind = "vtable",
                                             .problem = "not a vtable, before a use",
                                             .site = site,
                                             .expectation = "a vtable",
                                             .found = value});
    return value;
}
