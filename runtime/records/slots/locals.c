/* The compiler keeps the record of a local that never escapes beside it, and calls these when the two differ. */
#include "process/report.h"
#include "records/slots/checks.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/slots/vtables.h"
#include "records/table.h"

static struct violation local_violation(const char *kind, const char *problem, uintptr_t value, uintptr_t record,
                                        const char *site) {
    return (struct violation){.kind = kind, .problem = problem, .site = site, .expected = record, .found = value};
}

static bool is_listed(uintptr_t value, uintptr_t record, const char **site) {
    enum listing listing = listing_of(site);
    part_if_stored_in_doubt(listing, value, record, *site);
    return listing != UNLISTED;
}

EXPORT_COLD uintptr_t __bailey_check_local_call(uintptr_t value, uintptr_t record, const char *site) {
    hidden_enter();
    if (is_listed(value, record, &site))
        return check_entry(0, value, site, USE_CALL);
    struct violation violation =
        local_violation("function-pointer", "local overwritten before a call", value, record, site);
    if (record_doubts(record, value))
        report_doubt(value, site);
    else if (value)
        report_violation(&violation);
    return value;
}

EXPORT_COLD uintptr_t __bailey_check_local_pass(uintptr_t value, uintptr_t record, const char *site) {
    hidden_enter();
    if (is_listed(value, record, &site))
        return check_entry(0, value, site, USE_PASS);
    struct violation violation =
        local_violation("function-pointer", "local overwritten, and called after being passed on", value, record, site);
    if (record_doubts(record, value))
        return record;
    return is_sentinel(value) ? value : doubt(value, &violation);
}

/* `changed` is nonzero if either word of the member pointer differs from its record. */
EXPORT_COLD uintptr_t __bailey_check_local_member(uintptr_t function, uintptr_t changed, const char *site) {
    hidden_enter();
    if (listing_of(&site) != UNLISTED)
        return check_member_pointer(0, &(struct member_pointer){function, 0}, site);
    struct violation violation = local_violation(
        "function-pointer", "local member pointer changed, and called after being read", function, 0, site);
    violation.expectation = "the last value stored";
    return function && changed ? doubt(function, &violation) : function;
}

EXPORT_COLD uintptr_t __bailey_check_local_vtable(uintptr_t value, uintptr_t record, const char *site) {
    hidden_enter();
    if (listing_of(&site) != UNLISTED) {
        check_listed_vtable(value, site);
        return value;
    }
    struct violation violation =
        record ? local_violation("vtable", "local overwritten before a use", value, record, site)
               : local_violation("stale-pointer", "no record of a local object, before a use", value, record, site);
    report_violation(&violation);
    return value;
}
