/* Guarded code calls these for an access that it finds flagged in the guard table. */
#include "isolation/checks.h"
#include "domain/state.h"

static KEEPS_REGISTERS void check_slowly(uintptr_t start, size_t size, unsigned access, const char *site,
                                         uintptr_t caller) {
    if (!isolation_allows(start, size, access))
        report_closed_access(start, size, access, site, site ? 0 : caller);
}

/* Every access to an open guard region comes through here. */
static inline bool is_in_open_region(uintptr_t start, size_t size, unsigned access) {
    hidden_enter();
    return start - REGION_ZONE_START < REGION_ZONE_END - REGION_ZONE_START && isolation_is_active() &&
           is_open_to(region_of_arena(start), start, known_part(size), access) && !is_in_domain();
}

/* Every store to a loan comes through here. No loan is in protected memory, so a forged domain number gains nothing. */
static inline bool is_within_a_loan(uintptr_t start, size_t size) {
    if (!has_domains() || !domain_thread.number)
        return false;
    const struct call HIDDEN *call = &domain_tables()->domains[(domain_thread.number - 1) % DOMAIN_LIMIT].call;
    for (const struct loan HIDDEN *loan = call->loans; loan < call->loans + call->loan_count; loan++)
        if (start - loan->start < loan->size && size <= loan->size - (start - loan->start))
            return true;
    return false;
}

EXPORT_COLD void __bailey_guard_write(uintptr_t start, size_t size, const char *site) {
    if (UNLIKELY(!is_in_open_region(start, size, BAILEY_GUARD_WRITE) && !is_within_a_loan(start, size)))
        check_slowly(start, size, BAILEY_GUARD_WRITE, site, (uintptr_t)__builtin_return_address(0));
}

EXPORT_COLD void __bailey_guard_read(uintptr_t start, size_t size, const char *site) {
    if (UNLIKELY(!is_in_open_region(start, size, BAILEY_GUARD_READ)))
        check_slowly(start, size, BAILEY_GUARD_READ, site, (uintptr_t)__builtin_return_address(0));
}
