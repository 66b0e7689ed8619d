/* Judges the accesses that guarded code finds flagged in the guard table. */
#include "isolation/checks.h"

#include "core/report.h"
#include "domain/state.h"
#include "isolation/threads.h"

/* A write of unknown length meets a gap before it leaves its region. */
static inline size_t known_part(size_t size) {
    return size == BAILEY_GUARD_UNBOUNDED ? 1 : size;
}

static inline bool is_open_to(const struct region HIDDEN *region, uintptr_t start, size_t size, unsigned access) {
    if (!region_holds(region, start, size))
        return false;
    /* The processor judges the other mechanisms' regions, and views. */
    return region->mechanism != MECHANISM_GUARD || (access == BAILEY_GUARD_READ && region->view) ||
           (has_right(current_thread(), region->id) && !is_in_domain());
}

bool isolation_allows(uintptr_t start, size_t size, unsigned access) {
    if (!isolation_is_active())
        return true;
    if (has_domains() && !domain_allows(start, size, access))
        return false;
    size = known_part(size);
    const struct region HIDDEN *region = region_touching(start, size);
    return region != NO_REGION ? is_open_to(region, start, size, access) : !touches_records(start, size, access);
}

static const char *describe_problem(uintptr_t start, size_t size, bool is_write) {
    const struct region HIDDEN *region = region_touching(start, size);
    if (region == NO_REGION)
        return is_write ? "write to Bailey's records" : "read of Bailey's records";
    if (!region_holds(region, start, size))
        return is_write ? "write outside the bounds of a vault" : "read outside the bounds of a vault";
    if (region->is_view)
        return "write to the read-only view of a vault";
    return is_write ? "write to a closed vault" : "read of a closed vault";
}

void report_closed_access(uintptr_t start, size_t size, unsigned access, const char *site, uintptr_t instruction) {
    bool is_write = access & BAILEY_GUARD_WRITE;
    size = known_part(size);
    bool is_vault = region_touching(start, size) != NO_REGION || touches_records(start, size, access);
    const char *outside = is_write ? "write outside the domain" : "read outside the domain";
    report_breach(&(struct breach){.kind = is_vault ? "vault" : "domain",
                                   .problem = is_vault ? describe_problem(start, size, is_write) : outside,
                                   .site = site,
                                   .instruction = instruction,
                                   .address = start,
                                   .access = is_write ? "write" : "read"});
}

void isolation_check(uintptr_t start, size_t size, unsigned access, const char *site) {
    if (!isolation_allows(start, size, access))
        report_closed_access(start, size, access, site, 0);
}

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

/* So does every store to a loan. No loan is in protected memory, so a forged domain number gains nothing here. */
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
