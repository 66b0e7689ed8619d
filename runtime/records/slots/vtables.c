/* What happens when a vtable pointer differs from its record. */
#include "records/slots/vtables.h"

#include "base/functions.h"
#include "process/loader.h"
#include "process/report.h"
#include "records/slots/entries.h"
#include "records/slots/failures.h"
#include "records/slots/first_stages.h"
#include "records/slots/foreign.h"
#include "records/slots/globals.h"
#include "records/slots/listing.h"
#include "records/slots/mentions.h"
#include "records/table.h"
#include "records/tags.h"

#define LARGEST_OBJECT ((intptr_t)1 << 31)

/* In the Itanium ABI, the offset to the top of the object and the type's description precede the functions. */
static bool looks_like_vtable(const struct module *module, uintptr_t value) {
    if (value % WORD_BYTES || !module_contains(module, value - (2 * WORD_BYTES)))
        return false;
    /* Some linkers leave a vtable that they copied into the program writable, and so does -z norelro. */
    bool is_never_read_only = !module_header(module, PT_GNU_RELRO) && !module_is_hardened(module);
    if (!is_never_read_only && !module_has_read_only(module, value - (2 * WORD_BYTES), 2 * WORD_BYTES))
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

static bool is_real_vtable(uintptr_t value) {
    struct module module;
    /* The pointer to a vtable with no functions is just past its end. */
    return module_containing(value - 1, &module) && !is_system_address(&module, value) &&
           looks_like_vtable(&module, value);
}

/* No relocation shows that foreign code uses a vtable of its own file, or one that hardened code there uses too. */
static bool linked_foreign_code_mentions(const struct module *module, const void *vtable) {
    const struct bailey_extent *range = vtable;
    return (module_is_hardened(module) || module_contains(module, (uintptr_t)range->start)) &&
           foreign_code_mentions(module, *range);
}

/* Whether foreign code could have constructed an object with this vtable. */
static bool is_foreign_vtable(uintptr_t value) {
    if (value % WORD_BYTES == 0 && has_tag(value - 1, TAG_FOREIGN_VTABLE))
        return true;
    struct bailey_extent vtable;
    if (!is_real_vtable(value) || (hardened_vtable_containing(value - 1, &vtable) && !foreign_module_takes(vtable) &&
                                   !any_module(linked_foreign_code_mentions, &vtable)))
        return false;
    /* The tag goes on the byte before the vtable, the top of its type's address, which is never part of a slot. */
    tag_set(value - 1, TAG_FOREIGN_VTABLE);
    return true;
}

/* A foreign file's constant initialiser makes an object with no code at all. */
static bool is_in_foreign_variable(uintptr_t slot) {
    struct module module;
    struct bailey_extent variable;
    return module_containing(slot, &module) && !hardened_variable_containing(slot, &variable);
}

static bool is_of_foreign_object(uintptr_t slot, uintptr_t record, uintptr_t value, const char *site) {
    uint64_t key = search_key(SEARCH_FOR_VTABLE, site, value, record ? 0 : slot, record);
    if (has_failed_before(key))
        return false;
    if (is_foreign_vtable(value) || (!record && is_in_foreign_variable(slot) && is_real_vtable(value)))
        return true;
    note_failure(key);
    return false;
}

KEEPS_REGISTERS uintptr_t check_vtable_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    uintptr_t record = record_for(LOG_CHECK_VTABLE, slot, site);
    if (record == value && value)
        return value;
    if (listing_of(&site) != UNLISTED) {
        check_listed_vtable(value, site);
        return value;
    }
    if (is_of_foreign_object(slot, record, value, site)) {
        record_set(slot, value);
        return value;
    }
    register_globals_early(slot);
    struct violation violation = {
        .kind = "vtable",
        .problem = "overwritten before a use",
        .site = site,
        .slot = slot,
        .expected = as_slot_record(record_get(slot)),
        .found = value,
    };
    if (violation.expected == value)
        return value;
    if (!violation.expected || violation.expected >= USER_ADDRESS_LIMIT) {
        violation.kind = "stale-pointer";
        violation.problem = "no record of an object, before a use";
        violation.expectation = "nothing: no object is constructed here";
    }
    report_violation(&violation);
    return value;
}

/* For a virtual call in a place that an ignore list names. Any real vtable will do. A table that the program built at
 * run time may hold what a relaxed slot may, and any hardened function, since it may have been copied from a real
 * one. */
EXPORT_COLD uintptr_t __bailey_check_method(uintptr_t method, uintptr_t vtable, const char *site) {
    hidden_enter();
    struct module module;
    if (!is_real_vtable(vtable) && !(module_containing(method, &module) && function_prefix(&module, method)) &&
        !passes_entry_check(method))
        report_violation(&(struct violation){.kind = "vtable",
                                             .problem = "not a table of functions, before a call",
                                             .site = site,
                                             .expectation = "the start of a function",
                                             .found = method});
    return method;
}

static void check_method_at(uintptr_t vtable, int32_t offset, const char *site) {
    if (offset != BAILEY_UNKNOWN_METHOD)
        __bailey_check_method(load_word(vtable + offset), vtable, site);
    else
        report_violation(&(struct violation){
            .kind = "vtable",
            .problem = "made at run time, before a call through a member pointer",
            .site = site,
            .expectation = "a real vtable: only -fbailey-ignore can allow this call, and ignore= cannot",
            .found = vtable});
}

void check_listed_vtable(uintptr_t vtable, const char *site) {
    if (!is_real_vtable(vtable))
        for_each_method(site, check_method_at, vtable);
}
