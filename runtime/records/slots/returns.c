/* Exact returns, and the canaries that go with them. A record is keyed by the address of the return slot and rewritten
 * by each call, so nothing needs to be undone after longjmp, an exception or a switch of stacks. Copies carry it like
 * any other, so a stack that is copied away and back still has its records. */
#include "process/report.h"
#include "records/slots/logged_checks.h"
#include "records/table.h"

static uintptr_t record_of_return(uintptr_t slot) {
    return load_word(slot) ^ BAILEY_RECORD_RETURN;
}

EXPORT_COLD void __bailey_define_return(uintptr_t slot) {
    hidden_enter();
    HIDDEN_WRITING;
    /* A domain's thread may be on a stack that is not the domain's, so its rights are not asked. */
    uintptr_t offset = writable_record(slot);
    mark_line(offset);
    put_record(slot, offset, record_of_return(slot));
}

static KEEPS_REGISTERS void check_slowly(uintptr_t slot, const char *site) {
    hidden_enter();
    uintptr_t record = record_for(LOG_CHECK_RETURN, slot, site);
    if (record == record_of_return(slot))
        return;
    report_violation(&(struct violation){
        .kind = "return-address",
        .problem = "overwritten before a return",
        .site = site,
        .slot = slot,
        .expected = record ^ BAILEY_RECORD_RETURN,
        .expectation = record_state(record) == RECORD_RETURN ? NULL : "the address that the call left here",
        .found = load_word(slot),
    });
}

EXPORT_COLD void __bailey_check_return(uintptr_t slot, const char *site) {
    if (!hidden_fixed()->logs_without_keys ||
        !logs_a_match(LOG_CHECK_RETURN, slot, record_of_return(slot), site, log_is_alone()))
        check_slowly(slot, site);
}

/* What was found is left out, since most of it may still be the secret. */
EXPORT_COLD void __bailey_canary_changed(const char *site) {
    hidden_enter();
    report_violation(&(struct violation){
        .kind = "stack-buffer",
        .problem = "overflowed towards saved registers",
        .site = site,
        .expectation = "an intact canary",
    });
}
