#pragma once

#include "process/domains.h"

int track_in_domain(int descriptor);

/* For a descriptor that has just been made. Returns it, or closes it and fails if the domain's call has too many. */
static inline int tracked(int descriptor) {
    return descriptor >= 0 && is_in_domain() ? track_in_domain(descriptor) : descriptor;
}
