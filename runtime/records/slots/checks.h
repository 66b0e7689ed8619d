/* What happens when a value differs from its slot's record. */
#pragma once

#include "records/slots/listing.h"

enum use { USE_CALL, USE_PASS };

enum standing {
    STANDING_EXACT,   /* the record vouches for the value */
    STANDING_RELAXED, /* the entry check decides */
    STANDING_NONE
};

struct __attribute__((packed, may_alias)) member_pointer {
    uintptr_t function;
    uintptr_t adjustment;
};

/* Whether a write that left no event explains a function that differs from the slot's record. */
enum standing standing_after_unseen_write(uintptr_t slot, uintptr_t record, uintptr_t value, const char *site);
/* `site` is NULL when the value is being copied, and not used. */
enum standing standing_of(uintptr_t slot, uintptr_t value, const char *site);
enum standing member_pointer_standing(uintptr_t slot, const struct member_pointer *value);

/* Returns the voucher of the member pointer's first word. `slot` is 0 if the value came from a relaxed place. */
uintptr_t check_member_pointer(uintptr_t slot, const struct member_pointer *value, const char *site);

/* Each returns the value's voucher: see doubts.h. Before a call that is the value itself. */
uintptr_t check_function_pointer(uintptr_t slot, uintptr_t value, const char *site, enum use use);
uintptr_t check_entry(uintptr_t slot, uintptr_t value, const char *site, enum use use);

/* A store to a slot that a list names parts a value from its doubt. With a list from ignore=, the read does it. */
void part_if_stored_in_doubt(enum listing listing, uintptr_t value, uintptr_t record, const char *site);

/* Gives the destination of a typed copy the standing that its source had. */
void carry_slot(uintptr_t destination, uintptr_t source, uintptr_t value, enum standing standing);
/* Where a list names either end of a typed copy, the source is checked, and the destination gets the voucher. */
bool is_copy_listed(const char *site);
void carry_listed_slot(uintptr_t destination, uintptr_t value, uintptr_t voucher, const char *site);
