/* The compiler keeps the record of a local that never escapes beside it, and calls these when the two differ. */
#include "process/report.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/table.h"

static struct violation local_violation(const char *kind, const char *problem, uintptr_t value, uintptr_t record,
                                        const char *site) {
    hidden_enter();
    return (struct violation){.kind = kind, .problem = problem, .site = site, .expected = record, .found = value};
}

EXPORT_COLD uintptr_t __bailey_check_local_call(uintptr_t value, uintptr_t record, const char *site) {
    struct violation violation =
        local_violation("function-pointer", "local overwritten before a call", value, record, site);
    if (record_doubts(record, value))
        report_doubt(value, site);
    else if (value)
        report_violation(&violation);
    return value;
}

EXPORT_COLD uintptr_t __bailey_check_local_pass(uintptr_t value, uintptr_t record, const char *site) {
    struct violation violation =
        local_violation("function-pointer", "local overwritten, and called after being passed on", value, record, site);
    if (record_doubts(record, value))
        return record;
    return is_sentinel(value) ? value : doubt(value, &violation);
}

/* `changed` is nonzero if either word of the member pointer differs from its record. */
EXPORT_COLD uintptr_t __bailey_check_local_member(uintptr_t function, uintptr_t changed, const char *site) {
    struct violation violation = local_violation(
        "function-pointer", "local member pointer changed, and called after being read", function, 0, site);
    violation.expectation = "the last value stored";
    return function && changed ? doubt(function, &violation) : function;
}

EXPORT_COLD uintptr_t __bailey_check_local_vtable(uintptr_t value, uintptr_t record, const char *site) {
    struct violation violation =
        record ? local_violation("vtable", "local overwritten before a use", value, record, site)
               : local_violation("stale-pointer", "use of a destroyed or forged local", value, record, site);
    report_violation(&violation);
    return value;
}
