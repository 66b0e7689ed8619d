/* Relaxing slots that are about to be written with no event: through a cast, or by foreign code. A relaxed slot gets
 * only the entry check until its next store.
 *
 * When hardened code passes an object to a foreign function, it offers the slots, which relaxes them. When foreign code
 * passes an object to a hardened library, the slots that still match are exact during the call, and are offered back at
 * its end. A slot whose function is known to have been swapped is not relaxed. */
#include "records/layout.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/slots/stated_facts.h"
#include "records/table.h"

static bool is_known_damaged(uintptr_t slot, uintptr_t record) {
    return record_state(record) == RECORD_DAMAGED ||
           (record_state(record) == RECORD_SWAPPED && record_doubts(record, load_word(slot)));
}

/* Relaxing a slot must not hide that one function was already swapped for another. */
static bool is_damaged(uintptr_t slot, uintptr_t record) {
    if (is_known_damaged(slot, record))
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
    if (is_known_damaged(slot, record))
        return record;
    return record && record_value(record) == load_word(slot) ? record_value(record) : BAILEY_RECORD_RELAXED;
}

/* Holds the slot's address if it is among those that were lately shown to foreign code. */
static uintptr_t HIDDEN *shown_entry(uintptr_t slot) {
    return HIDDEN_AT(uintptr_t, HIDDEN_SHOWN_SLOTS) + (slot / WORD_BYTES % (PAGE_BYTES / WORD_BYTES));
}

/* A slot that changed during the call is damaged, unless the library showed the object to foreign code that could have
 * changed it. A slot with no record may have been freed, and gets none. */
static uintptr_t on_leaving_library(uintptr_t slot, uintptr_t record) {
    if (record == BAILEY_RECORD_NULL)
        return BAILEY_RECORD_RELAXED;
    if (record_state(record) != RECORD_PLAIN || !record)
        return record;
    uintptr_t value = load_word(slot);
    bool is_sound =
        value == record || !is_loaded_code(value) || (*shown_entry(slot) == slot && is_foreign_taken(value));
    return record_in_state(record, is_sound ? RECORD_OFFERED : RECORD_DAMAGED);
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

static uintptr_t relaxed_for_atomics(uintptr_t slot, uintptr_t record) {
    if (record_is_doubt(record) && record_doubts(record, load_word(slot)))
        part_from_voucher(load_word(slot), record, NULL);
    return relaxed_unless_damaged(slot, record);
}

/* An atomic operation reads the slot with only the entry check. */
EXPORT_COLD void __bailey_relax_atomic(uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    update_records(object, layout, relaxed_for_atomics);
}

EXPORT_COLD void __bailey_relax(uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    update_records(object, layout, relaxed_unless_damaged);
}

/* Before a read from a descriptor, of a type that another file may write to one. */
EXPORT void __bailey_relax_message(uintptr_t object, const struct bailey_layout *layout, const char *fact) {
    hidden_enter();
    if (program_states(fact, fact))
        update_records(object, layout, relaxed_unless_damaged);
}

static void give_functions(uintptr_t object, const struct bailey_layout *layout) {
    FOR_EACH_SLOT(layout, run, offset) {
        uintptr_t record = record_get(object + offset);
        if (record && record_state(record) == RECORD_PLAIN)
            add_function_fact(record, FUNCTION_IS_GIVEN);
    }
}

/* A typed pointer goes to a callee, or came back from one. */
EXPORT_COLD void __bailey_offer(uintptr_t callee, uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    if (is_hardened_code(callee))
        return;
    if (!is_in_system(callee))
        give_functions(object, layout);
    update_records(object, layout, relaxed_unless_damaged);
}

/* Like __bailey_offer, for a callee that is not to write through the pointer, or does not know its type. Nothing is
 * relaxed, but the callee may copy the functions elsewhere. */
EXPORT_COLD void __bailey_show(uintptr_t callee, uintptr_t object, const struct bailey_layout *layout) {
    hidden_enter();
    if (is_hardened_code(callee) || is_in_system(callee))
        return;
    give_functions(object, layout);
    HIDDEN_WRITING;
    FOR_EACH_SLOT(layout, run, offset) {
        *shown_entry(object + offset) = object + offset;
    }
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
