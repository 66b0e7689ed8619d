/* A pointer to a member function is two words: a function or an offset into the vtable, and an adjustment to `this`.
 * Small numbers select code here, so none is taken for a sentinel, and zero passes only as the null pointer. */
#include "integrity/checks.h"
#include "integrity/entries.h"
#include "integrity/foreign.h"
#include "integrity/globals.h"
#include "integrity/records.h"
#include "integrity/traps.h"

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
    uintptr_t record = record_get(slot);
    bool unset = record == BAILEY_RECORD_NULL || !slot_record(slot);
    if (record_is_relaxed(record) || slot_is_open_to_foreign_writes(slot) ||
        (unset && (is_foreign_entry(value->function) || host_is_foreign())))
        return STANDING_RELAXED;
    return STANDING_NONE;
}

void check_member_pointer(uintptr_t slot, struct member_pointer *value, const char *site) {
    enum standing standing = slot ? member_pointer_standing(slot, value) : STANDING_RELAXED;
    bool is_virtual = value->function & 1;
    if (standing == STANDING_EXACT || (standing == STANDING_RELAXED && is_virtual))
        return;
    if (standing == STANDING_RELAXED) {
        value->function = check_entry(slot, value->function, site, USE_PASS);
        return;
    }
    bool function_changed = !word_matches(slot, value->function);
    struct violation violation = {
        .kind = record_get(slot) ? "function-pointer" : "stale-pointer",
        .problem = "member pointer changed, and called after being read",
        .site = site,
        .slot = function_changed ? slot : slot + WORD_BYTES,
        .found = function_changed ? value->function : value->adjustment,
    };
    violation.expected = record_get(violation.slot) == BAILEY_RECORD_NULL ? 0 : record_get(violation.slot);
    if (hidden_state()->log_only)
        report_violation(&violation);
    else
        value->function = defer_violation(&violation);
}

EXPORT_COLD uintptr_t __bailey_check_member(uintptr_t slot, uintptr_t function, uintptr_t adjustment,
                                            const char *site) {
    hidden_enter();
    struct member_pointer value = {function, adjustment};
    check_member_pointer(slot, &value, site);
    return value.function;
}
