/* A pointer to a member function is two words: a function or an offset into the vtable, and an adjustment to `this`.
 * Small numbers select code here, so none is taken for a sentinel, and zero passes only as the null pointer. */
#include "records/slots/checks.h"
#include "records/slots/doubts.h"
#include "records/slots/globals.h"
#include "records/table.h"

static bool word_matches(uintptr_t slot, uintptr_t value) {
    uintptr_t record = record_get(slot);
    return value ? record == value : !record || record == BAILEY_RECORD_NULL;
}

static bool matches(uintptr_t slot, const struct member_pointer *value) {
    return word_matches(slot, value->function) && word_matches(slot + WORD_BYTES, value->adjustment);
}

enum standing member_pointer_standing(uintptr_t slot, const struct member_pointer *value) {
    if (!value->function || matches(slot, value) || (register_globals_early(slot) && matches(slot, value)))
        return STANDING_EXACT;
    return standing_after_unseen_write(slot, record_get(slot), value->function, NULL);
}

uintptr_t check_member_pointer(uintptr_t slot, const struct member_pointer *value, const char *site) {
    enum listing listing = slot ? listing_of(&site) : UNLISTED;
    if (listing != UNLISTED)
        part_if_stored_in_doubt(listing, value->function, record_get(slot), site);
    enum standing standing = slot && listing == UNLISTED ? member_pointer_standing(slot, value) : STANDING_RELAXED;
    bool is_virtual = value->function & 1;
    if (standing == STANDING_EXACT || (standing == STANDING_RELAXED && is_virtual))
        return value->function;
    if (standing == STANDING_RELAXED)
        return check_entry(slot, value->function, site, USE_PASS);
    if (record_doubts(record_get(slot), value->function))
        return record_get(slot);
    bool function_changed = !word_matches(slot, value->function);
    struct violation violation = {
        .kind = as_slot_record(record_get(slot)) ? "function-pointer" : "stale-pointer",
        .problem = "member pointer changed, and called after being read",
        .site = site,
        .slot = function_changed ? slot : slot + WORD_BYTES,
        .found = function_changed ? value->function : value->adjustment,
    };
    violation.expected = record_is_unset(record_get(violation.slot)) ? 0 : record_value(record_get(violation.slot));
    return doubt(value->function, &violation);
}

EXPORT_COLD uintptr_t __bailey_check_member(uintptr_t slot, uintptr_t function, uintptr_t adjustment,
                                            const char *site) {
    hidden_enter();
    return check_member_pointer(slot, &(struct member_pointer){function, adjustment}, site);
}
