/* The slow path of a function pointer's check. A value that differs from its record is not always an overwrite: foreign
 * code, an initialiser that has yet to be registered or a racing thread may have written it. Each explanation is tried,
 * cheapest first. If none fits, a call is reported, and a pointer that is only being passed on is doubted
 * (doubts.h). */
#include "records/slots/checks.h"

#include "records/races.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/slots/failures.h"
#include "records/slots/first_stages.h"
#include "records/slots/foreign.h"
#include "records/slots/globals.h"
#include "records/slots/listing.h"
#include "records/slots/stated_facts.h"
#include "records/table.h"
#include "records/tags.h"

static bool vouches(uintptr_t record, uintptr_t value) {
    return record == value && record != BAILEY_RECORD_NULL && record != BAILEY_RECORD_RELAXED;
}

/* The value's standing from its tag alone, where earlier checks have cached their answers. An accepted value is not
 * recorded, since foreign code that hooks a slot may put the old function back. */
static enum standing remembered_standing(uintptr_t record, uintptr_t value, const char *site) {
    uint8_t facts = tag_get(value);
    if (!facts || (facts & FUNCTION_IS_DISTRUSTED))
        return STANDING_NONE;
    if (record_is_unset(record) && (facts & FUNCTION_IS_FOREIGN_ENTRY))
        return STANDING_RELAXED;
    bool is_accepted = (facts & FUNCTION_IS_FOREIGN_TAKEN) ||
                       (record_is_unset(record) && (facts & FUNCTION_IS_GIVEN)) ||
                       ((facts & FUNCTION_IS_DATA) && site && has_tag((uintptr_t)site, TAG_STATED));
    return is_accepted && passes_entry_check(value) ? STANDING_EXACT : STANDING_NONE;
}

static enum standing searched_standing(uintptr_t slot, uintptr_t record, uintptr_t value, const char *site) {
    if (register_globals_early(slot) && record_get(slot) == value)
        return STANDING_EXACT;
    if (slot_is_open_to_foreign_writes(slot)) {
        record_set(slot, BAILEY_RECORD_RELAXED);
        return STANDING_RELAXED;
    }
    /* Foreign code fills objects that it allocates, and a foreign program also copies ours. */
    if (record_is_unset(record) && (is_foreign_entry(value) || host_is_foreign()))
        return STANDING_RELAXED;
    return is_word_filled(site, record, value) || (is_foreign_taken(value) && passes_entry_check(value))
               ? STANDING_EXACT
               : STANDING_NONE;
}

enum standing standing_after_unseen_write(uintptr_t slot, uintptr_t record, uintptr_t value, const char *site) {
    if (record_is_relaxed(record))
        return STANDING_RELAXED;
    if (record_doubts(record, value))
        return STANDING_NONE;
    /* The slot changed while hardened code had the object, so no foreign write explains it: see offers.c. */
    if (record_state(record) == RECORD_DAMAGED)
        return STANDING_NONE;
    enum standing standing = remembered_standing(record, value, site);
    if (standing != STANDING_NONE)
        return standing;
    uint64_t key = search_key(SEARCH_FOR_WRITER, site, value, slot, !record_is_unset(record));
    if (has_failed_before(key))
        return STANDING_NONE;
    standing = searched_standing(slot, record, value, site);
    if (standing == STANDING_NONE)
        note_failure(key);
    return standing;
}

enum standing standing_of(uintptr_t slot, uintptr_t value, const char *site) {
    uintptr_t record = record_for(LOG_CHECK_FUNCTION, slot, site);
    /* Null reaches no code, and memset writes it with no event. */
    if (!value || vouches(record, value))
        return STANDING_EXACT;
    return standing_after_unseen_write(slot, record, value, site);
}

/* Whether a store by another thread or a signal handler came between the load of the value and its check. */
static bool has_raced(uintptr_t slot, uintptr_t value, const char *site) {
    if (!passes_entry_check(value))
        return false;
    uint64_t key = search_key(SEARCH_FOR_RACE, site, value, 0, true);
    bool may_wait = !has_failed_before(key) && as_slot_record(record_get(slot)) && is_loaded_code(value);
    for (int retries = 0;; retries++) {
        uintptr_t now = load_word(slot);
        uintptr_t record = record_get(slot);
        if (vouches(record, value) || record == BAILEY_RECORD_RELAXED ||
            (now != value && record == (now ?: BAILEY_RECORD_NULL)))
            return true;
        if (!may_wait || !wait_before_report(site, retries))
            break;
    }
    if (may_wait)
        note_failure(key);
    return false;
}

static uintptr_t fail(const struct violation *violation, enum use use) {
    if (use == USE_PASS)
        return doubt(violation->found, violation);
    report_violation(violation);
    return violation->found;
}

/* For a value that is already in doubt. The report is of the earlier failure. */
static uintptr_t fail_again(uintptr_t value, uintptr_t voucher, const char *site, enum use use) {
    if (use == USE_PASS)
        return voucher;
    report_doubt(value, site);
    return value;
}

uintptr_t check_entry(uintptr_t slot, uintptr_t value, const char *site, enum use use) {
    /* A program that keeps flags in its pointers passes them on all the time, and the full check is slow to fail. */
    if (use == USE_PASS && is_known_as_flagged(value))
        return doubt_again(value);
    if (passes_entry_check(value) && (use == USE_PASS || value < USER_ADDRESS_LIMIT))
        return value;
    if (tag_get(value) & FUNCTION_IS_DISTRUSTED)
        return fail_again(value, doubt_again(value), site, use);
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

void part_if_stored_in_doubt(enum listing listing, uintptr_t value, uintptr_t record, const char *site) {
    if (listing == LISTED_AS_STORAGE && record_doubts(record, value))
        part_from_voucher(value, record, site);
}

uintptr_t check_function_pointer(uintptr_t slot, uintptr_t value, const char *site, enum use use) {
    if (use == USE_PASS && is_sentinel(value))
        return value;
    enum listing listing = listing_of(&site);
    if (listing != UNLISTED) {
        part_if_stored_in_doubt(listing, value, record_get(slot), site);
        return check_entry(0, value, site, use);
    }
    enum standing standing = standing_of(slot, value, site);
    if (standing == STANDING_EXACT)
        return value;
    if (standing == STANDING_RELAXED)
        return check_entry(slot, value, site, use);
    uintptr_t record = record_get(slot);
    if (record_doubts(record, value))
        return fail_again(value, record, site, use);
    if (has_raced(slot, value, site))
        return value;

    struct violation violation = {
        .site = site, .slot = slot, .expected = record_value(as_slot_record(record)), .found = value};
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
        violation.problem = use == USE_CALL ? "no record of a function, before a call"
                                            : "no record of a function, and called after being passed on";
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

bool is_copy_listed(const char *site) {
    return has_ignore_lists() && (listing_of(&site) != UNLISTED || is_destination_listed(site));
}

void carry_listed_slot(uintptr_t destination, uintptr_t value, uintptr_t voucher, const char *site) {
    if (is_destination_listed(site))
        part_from_voucher(value, voucher, site);
    record_define(destination, voucher);
}

KEEPS_REGISTERS void define_slowly(uintptr_t slot, uintptr_t value) {
    hidden_enter_from_hardened();
    record_define(slot, value);
}

KEEPS_REGISTERS void finish_define(uintptr_t slot, uintptr_t value) {
    log_define(slot, home_of(value), value ?: BAILEY_RECORD_NULL);
    put_index(record_offset(slot), home_of(value));
}

/* After an assignment, once the process has threads. Of two threads that assign at once, one may write the record last
 * and the other the slot. Whichever finishes last sees that here, and the slot is relaxed until its next store. */
EXPORT_COLD void __bailey_confirm_store(uintptr_t slot) {
    hidden_enter();
    /* A fence, and a cheaper one than mfence. */
    __asm__ volatile("lock orl $0, (%%rsp)" : : : "memory", "cc");
    uintptr_t record = as_slot_record(record_get(slot));
    if (record && record != BAILEY_RECORD_RELAXED && record != (load_word(slot) ?: BAILEY_RECORD_NULL))
        record_set(slot, BAILEY_RECORD_RELAXED);
}

EXPORT_COLD void __bailey_carry_slot(uintptr_t destination, uintptr_t source, uintptr_t value, const char *site) {
    hidden_enter();
    if (is_copy_listed(site))
        carry_listed_slot(destination, value, check_function_pointer(source, value, site, USE_PASS), site);
    else
        carry_slot(destination, source, value, standing_of(source, value, NULL));
}

KEEPS_REGISTERS uintptr_t check_call_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    return check_function_pointer(slot, value, site, USE_CALL);
}

KEEPS_REGISTERS uintptr_t check_pass_slowly(uintptr_t slot, uintptr_t value, const char *site) {
    hidden_enter();
    return check_function_pointer(slot, value, site, USE_PASS);
}

EXPORT_COLD uintptr_t __bailey_check_entry_call(uintptr_t value, const char *site) {
    hidden_enter();
    return check_entry(0, value, site, USE_CALL);
}

EXPORT_COLD uintptr_t __bailey_check_entry_pass(uintptr_t value, const char *site) {
    hidden_enter();
    return check_entry(0, value, site, USE_PASS);
}
