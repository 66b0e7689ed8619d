/* Exact returns. A record is keyed by the address of the return slot and rewritten by each call, so nothing needs to be
 * undone after longjmp, an exception or a switch of stacks. */
#include "core/report.h"
#include "integrity/logged_checks.h"
#include "integrity/records.h"

EXPORT_COLD void __bailey_define_return(uintptr_t slot) {
    hidden_enter();
    record_set_unmarked(slot, load_word(slot));
}

static KEEPS_REGISTERS void check_slowly(uintptr_t slot, const char *site) {
    hidden_enter();
    struct violation violation = {
        .kind = "return-address",
        .problem = "overwritten before a return",
        .site = site,
        .slot = slot,
        .expected = record_for(LOG_CHECK_RETURN, slot, site),
        .found = load_word(slot),
    };
    if (violation.expected != violation.found)
        report_violation(&violation);
}

EXPORT_COLD void __bailey_check_return(uintptr_t slot, const char *site) {
    if (!hidden_fixed()->logs_without_keys ||
        !logs_a_match(LOG_CHECK_RETURN, slot, load_word(slot), site, log_is_alone()))
        check_slowly(slot, site);
}
