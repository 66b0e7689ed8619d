/* The slow paths of exact returns, and of the canaries that go with them. */
#include "process/report.h"
#include "records/return_table.h"
#include "records/slots/listing.h"

/* A domain's thread may be on a stack that is not the domain's, so its rights are not asked. */
EXPORT_COLD void __bailey_define_return(uintptr_t slot) {
    hidden_enter();
    HIDDEN_WRITING;
    put_return(slot, load_word(slot));
}

EXPORT_COLD void __bailey_return_changed(uintptr_t slot, uintptr_t expected, const char *site) {
    hidden_enter();
    if (listing_of(&site) != UNLISTED)
        return;
    report_violation(&(struct violation){
        .kind = "return-address",
        .problem = "overwritten before a return",
        .site = site,
        .slot = slot,
        .expected = expected,
        .expectation = expected ? NULL : "the address that the call left here",
        .found = load_word(slot),
    });
}

EXPORT_COLD void __bailey_check_return(uintptr_t slot, const char *site) {
    hidden_enter();
    uintptr_t expected = return_for(slot, site);
    if (expected != load_word(slot))
        __bailey_return_changed(slot, expected, site);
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
