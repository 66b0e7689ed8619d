/* Relaxing slots that are about to be written with no event: through a cast, or by foreign code. */
#include "integrity/entries.h"
#include "integrity/layout.h"
#include "integrity/records.h"

/* Relaxing a slot must not hide that one function was already swapped for another. */
static bool is_damaged(uintptr_t slot, uintptr_t record) {
    if (record_state(record) == RECORD_DAMAGED)
        return true;
    if (!record || record_state(record) != RECORD_PLAIN)
        return false;
    uintptr_t value = load_word(slot);
    return value != record && is_loaded_code(value) && is_loaded_code(record) && passes_entry_check(record) &&
           !is_foreign_entry(value);
}

static uintptr_t relaxed_unless_damaged(uintptr_t slot, uintptr_t record) {
    return is_damaged(slot, record) ? record : BAILEY_RECORD_RELAXED;
}

/* A slot that the foreign caller left alone is exact again for the length of the call. */
static uintptr_t on_entering_library(uintptr_t slot, uintptr_t record) {
    if (record_state(record) == RECORD_DAMAGED)
        return record;
    return record && record_value(record) == load_word(slot) ? record_value(record) : BAILEY_RECORD_RELAXED;
}

/* What changed during the call was not the caller's doing. A slot with no record may have been freed. */
static uintptr_t on_leaving_library(uintptr_t slot, uintptr_t record) {
    if (record == BAILEY_RECORD_NULL)
        return BAILEY_RECORD_RELAXED;
    if (record_state(record) != RECORD_PLAIN || !slot_record(slot))
        return record;
    uintptr_t value = load_word(slot);
    return record_in_state(record, value == record || !is_loaded_code(value) ? RECORD_LENT : RECORD_DAMAGED);
}

static inline void update_records(uintptr_t object, const struct bailey_layout *layout,
                                  uintptr_t (*update)(uintptr_t slot, uintptr_t record)) {
    if (is_sentinel(object) || object > USER_ADDRESS_LIMIT - layout->size)
        return;
    FOR_EACH_SLOT(layout, run, offset) {
        uintptr_t record = record_get(object + offset);
        uintptr_t updated = record == BAILEY_RECORD_RELAXED ? record : update(object + offset, record);
        if (updated != record)
            record_set(object + offset, updated);
    }
}

EXPORT_COLD void __bailey_relax(uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    update_records(object, layout, relaxed_unless_damaged);
}

/* A typed pointer goes to a callee, or came back from one. */
EXPORT_COLD void __bailey_lend(uintptr_t callee, uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    if (!is_hardened_code(callee))
        update_records(object, layout, relaxed_unless_damaged);
}

/* A typed pointer enters a function that foreign code can call, and later goes back to the caller. */
EXPORT_COLD void __bailey_borrow(uintptr_t caller, uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    if (!is_hardened_code(caller))
        update_records(object, layout, on_entering_library);
}

EXPORT_COLD void __bailey_give_back(uintptr_t caller, uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    if (!is_hardened_code(caller))
        update_records(object, layout, on_leaving_library);
}
