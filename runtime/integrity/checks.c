#include "integrity/checks.h"

#include "integrity/entries.h"
#include "integrity/foreign.h"
#include "integrity/globals.h"
#include "integrity/logged_checks.h"
#include "integrity/races.h"
#include "integrity/records.h"
#include "integrity/traps.h"

static bool vouches(uintptr_t record, uintptr_t value) {
    return record == value && record != BAILEY_RECORD_NULL && record != BAILEY_RECORD_RELAXED;
}

enum standing standing_of(uintptr_t slot, uintptr_t value, const char *site) {
    uintptr_t record = record_for(LOG_CHECK_FUNCTION, slot, site);
    /* Null reaches no code, and memset writes it with no event. */
    if (!value || vouches(record, value))
        return STANDING_EXACT;
    if (record_is_relaxed(record))
        return STANDING_RELAXED;
    bool unset = record == BAILEY_RECORD_NULL || !slot_record(slot);
    if (unset && tag_get(value) == TAG_FOREIGN_ENTRY)
        return STANDING_RELAXED;
    if (register_globals_early(slot) && record_get(slot) == value)
        return STANDING_EXACT;
    if (slot_is_open_to_foreign_writes(slot)) {
        record_set(slot, BAILEY_RECORD_RELAXED);
        return STANDING_RELAXED;
    }
    /* Foreign code fills objects that it allocates, and a foreign program also copies ours. */
    if (unset && (is_foreign_entry(value) || host_is_foreign()))
        return STANDING_RELAXED;
    return STANDING_NONE;
}

/* Returns the value that the slot and its record come to agree on, or 0. */
static uintptr_t settled_value(uintptr_t slot, uintptr_t value) {
    bool may_race = !__libc_single_threaded && slot_record(slot) && is_loaded_code(value) && passes_entry_check(value);
    for (int retries = 0;; retries++) {
        uintptr_t now = load_word(slot);
        uintptr_t record = record_get(slot);
        if (vouches(record, value))
            return value;
        if (vouches(record, now) && now)
            return now;
        /* The slot was cleared after the load. The program's own null test has passed, so it needs the old value. */
        if (may_race && !now && record == BAILEY_RECORD_NULL)
            return value;
        if (!may_race || !wait_for_racing_writer(retries))
            return 0;
    }
}

static uintptr_t fail(const struct violation *violation, enum use use) {
    if (use == USE_PASS)
        return defer_violation(violation);
    report_violation(violation);
    return violation->found;
}

uintptr_t check_entry(uintptr_t slot, uintptr_t value, const char *site, enum use use) {
    if (passes_entry_check(value) && (use == USE_PASS || value < USER_ADDRESS_LIMIT))
        return value;
    struct violation violation = {
        .kind = "function-pointer",
        .problem = use == USE_CALL ? "not a function's entry, before a call"
                                   : "not a function's entry, and called after being passed on",
        .site = site,
        .slot = slot,
        .expectation = "the start of a function whose address is taken",
        .found = value,
    };
    return fail(&violation, use);
}

uintptr_t check_function_pointer(uintptr_t slot, uintptr_t value, const char *site, enum use use) {
    if (use == USE_PASS && is_sentinel(value))
        return value;
    enum standing standing = standing_of(slot, value, site);
    if (standing == STANDING_EXACT)
        return value;
    if (standing == STANDING_RELAXED)
        return check_entry(slot, value, site, use);
    uintptr_t settled = settled_value(slot, value);
    if (settled)
        return settled;

    struct violation violation = {
        .site = site, .slot = slot, .expected = record_value(slot_record(slot)), .found = value};
    struct module module;
    /* A variable is never freed, so one with no record still has its initial null. */
    if (violation.expected || module_containing(slot, &module)) {
        violation.kind = "function-pointer";
        violation.problem =
            use == USE_CALL ? "overwritten before a call" : "overwritten, and called after being passed on";
        if (!violation.expected || violation.expected == BAILEY_RECORD_NULL)
            violation.expectation = "null";
    } else {
        violation.kind = "stale-pointer";
        violation.problem = use == USE_CALL ? "call through a freed or forged object"
                                            : "taken from a freed or forged object, and called after being passed on";
        violation.expectation = "nothing: the program has no function stored here";
    }
    return fail(&violation, use);
}

void carry_slot(uintptr_t destination, uintptr_t source, uintptr_t value, enum standing standing) {
    switch (standing) {
    case STANDING_EXACT:
        record_define(destination, value);
        break;
    case STANDING_RELAXED:
        record_set(destination, BAILEY_RECORD_RELAXED);
        break;
    case STANDING_NONE:
        record_set(destination, record_get(source));
        break;
    }
}

static KEEPS_REGISTERS void define_slowly(uintptr_t slot, uintptr_t value) {
    hidden_enter();
    record_define(slot, value);
}

/* Mostly for the first slot in a line, which inline code does not mark. */
EXPORT_COLD void __bailey_define(uintptr_t slot, uintptr_t value) {
    if (UNLIKELY(!record_set_quickly(slot, value ?: BAILEY_RECORD_NULL))) __attribute__
        ((musttail)) return define_slowly(slot, value);
}

EXPORT_COLD void __bailey_carry_slot(uintptr_t destination, uintptr_t source, uintptr_t value) {
    hidden_enter();
    carry_slot(destination, source, value, standing_of(source, value, NULL));
}

static KEEPS_REGISTERS uintptr_t check_call_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    return check_function_pointer(slot, value, site, USE_CALL);
}

static KEEPS_REGISTERS uintptr_t check_pass_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    return check_function_pointer(slot, value, site, USE_PASS);
}

LOGGED_CHECK(__bailey_check_call, LOG_CHECK_FUNCTION, check_call_slowly)
LOGGED_CHECK(__bailey_check_pass, LOG_CHECK_FUNCTION, check_pass_slowly)

EXPORT_COLD uintptr_t __bailey_check_entry_call(uintptr_t value, const char *site) {
    hidden_enter();
    return check_entry(0, value, site, USE_CALL);
}

EXPORT_COLD uintptr_t __bailey_check_entry_pass(uintptr_t value, const char *site) {
    hidden_enter();
    return check_entry(0, value, site, USE_PASS);
}
