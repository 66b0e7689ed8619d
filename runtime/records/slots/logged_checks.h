/* Under `bailey run` every check calls the runtime. This is the fast path there: the comparison that inline code would
 * have made, and its event in the log. */
#pragma once

#include "records/table.h"

/* True if the record matches and the check has been logged; false leaves the decision to the slow path. */
static inline __attribute__((always_inline)) bool logs_a_match(uint64_t kind, uintptr_t slot, uintptr_t value,
                                                               const char *site, bool is_alone) {
    uint64_t position = LOG_WORD(LOG_HEAD);
    uintptr_t record = record_offset_quickly(slot);
    if (UNLIKELY(!record || (VALUE_AT(INDEX_AT(record)) ^ SIGN_BIT) != value || (intptr_t)value <= 0 ||
                 !log_append_as(is_alone, position, slot_header(kind, slot), value)))
        return false;
    log_note_site(position, site);
    return true;
}

/* Defines an entry point that ends in `slowly` unless the slot matches. Each stage is a function that calls nothing, so
 * that it saves only the registers that it uses itself. */
#define LOGGED_CHECK(name, kind, slowly)                                                                               \
    static KEEPS_REGISTERS uintptr_t name##_among_threads(uintptr_t slot, uintptr_t value, const char *site) {         \
        if (logs_a_match(kind, slot, value, site, false))                                                              \
            return value;                                                                                              \
        __attribute__((musttail)) return slowly(slot, value, site);                                                    \
    }                                                                                                                  \
    static KEEPS_REGISTERS uintptr_t name##_alone(uintptr_t slot, uintptr_t value, const char *site) {                 \
        if (logs_a_match(kind, slot, value, site, true))                                                               \
            return value;                                                                                              \
        __attribute__((musttail)) return slowly(slot, value, site);                                                    \
    }                                                                                                                  \
    EXPORT_COLD uintptr_t name(uintptr_t slot, uintptr_t value, const char *site) {                                    \
        if (UNLIKELY(!hidden_fixed()->logs_without_keys)) __attribute__                                                \
            ((musttail)) return slowly(slot, value, site);                                                             \
        if (UNLIKELY(!log_is_alone())) __attribute__                                                                   \
            ((musttail)) return name##_among_threads(slot, value, site);                                               \
        __attribute__((musttail)) return name##_alone(slot, value, site);                                              \
    }
