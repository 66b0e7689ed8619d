/* Whether a list that ignore= names relaxes a check. Only slow paths ask: abi/hardened.h says what a site tells them.
 */
#pragma once

#include "process/ignore.h"

enum listing {
    UNLISTED,
    LISTED_AS_CODE,   /* by fun: or src: alone */
    LISTED_AS_STORAGE /* by field:, type: or global: */
};

enum listing find_listing(const char **site);

/* A site may stand for several checks, which must all be listed. If one is not, the site is changed to that one's. */
static inline enum listing listing_of(const char **site) {
    return has_ignore_lists() ? find_listing(site) : UNLISTED;
}

/* For the site of a whole object: whether a member that holds the slot at this offset is listed. */
bool is_member_listed(const char *site, uint64_t offset);
/* For the site of a copy. */
bool is_destination_listed(const char *site);

/* Visits the offset of each function that the code at the site reads from its vtable. */
void for_each_method(const char *site, void (*visit)(uintptr_t vtable, int32_t offset, const char *site),
                     uintptr_t vtable);
