/* What hot paths ask about domains. A process that has none pays one test for each question. */
#pragma once

#include "process/hidden.h"

#define DOMAIN_ZONE_BYTES (DOMAIN_ZONE_END - DOMAIN_ZONE_START)

static inline bool has_domains(void) {
    return UNLIKELY(hidden_fixed()->has_domains);
}

static inline bool is_in_domain_zone(uintptr_t address) {
    return address - DOMAIN_ZONE_START < DOMAIN_ZONE_BYTES;
}

static inline bool is_in_domain(void) {
    return has_domains() && is_in_some_domain();
}

static inline bool domain_forbids(uintptr_t start, size_t size, unsigned access) {
    return has_domains() && !domain_allows(start, size, access);
}
