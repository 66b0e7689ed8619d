/* BAILEY_OPTIONS. The answers are kept in hidden_state(). */
#pragma once

#include "base/base.h"

enum mechanism_kind : uint8_t {
    MECHANISM_AUTO,
    MECHANISM_HIDDEN,
    MECHANISM_GUARD,
    MECHANISM_PAGES,
    MECHANISM_PKEY,
    MECHANISM_SMAP,
    MECHANISM_SMAP_RING0,
    MECHANISM_COUNT
};

const char *mechanism_name(enum mechanism_kind kind);

/* Why this process cannot use the mechanism for some purpose, as words that follow its name; or NULL if it can. */
typedef const char *obstacle_finder(enum mechanism_kind kind);

/* Ends the process with the reason if an option is wrong, or names what is not available. */
void options_apply(obstacle_finder *to_records, obstacle_finder *to_vaults, obstacle_finder *to_domains);
