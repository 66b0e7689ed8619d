/* The table of values is readable, so those of checked data in a vault are kept in a twin of the vault. It has the same
 * mechanism, and only the runtime opens it. They stay out of the monitor's log and out of reports too. */
#pragma once

#include "isolation/state.h"
#include "log/log.h"

static inline bool is_secret(uintptr_t address) {
    if (LIKELY(address - REGION_ZONE_START >= REGION_ZONE_END - REGION_ZONE_START) || !isolation_is_active())
        return false;
    const struct region HIDDEN *region = region_of_arena(address);
    return region_holds(region, address, 1) && !region->view && !region->is_view;
}

static inline bool data_is_logged(uintptr_t address) {
    return is_monitored() && !is_secret(address);
}

struct open_values {
    uintptr_t offset; /* from the GS base */
    region_id twin;   /* or 0 */
};

/* Makes the twin if there is none. */
struct open_values open_secret_values(uintptr_t address);

static inline void close_values(const struct open_values *values) {
    if (UNLIKELY(values->twin))
        region_close(values->twin);
}

/* Declares `name`, which says where the address's value is for the rest of the block. `usual` is its place in the
 * table, or 0 if it has none. */
#define OPEN_VALUES(name, address, usual)                                                                              \
    __attribute__((cleanup(close_values))) const struct open_values name =                                             \
        (usual) && is_secret(address) ? open_secret_values(address) : (struct open_values){usual, 0}
