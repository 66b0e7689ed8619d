/* A domain may write its own memory and its descendants', stopping at any that is sealed. It may read its ancestors'
 * memory, the program's included, except a sealed ancestor's. Anything else needs a grant or a loan. A merged domain's
 * memory counts as its parent's. Guard applies these rules at each check; pkey turns them into PKRU bits. */
#include "domain/rights.h"

#include <errno.h>

static bool is_sealed(const struct domain HIDDEN *domain) {
    return domain != NO_DOMAIN && (domain->flags & BAILEY_DOMAIN_SEALED);
}

unsigned rights_over(const struct domain HIDDEN *domain, const struct domain HIDDEN *owner) {
    while (owner != NO_DOMAIN && owner->is_merged)
        owner = owner->parent;
    for (const struct domain HIDDEN *above = owner;; above = above->parent) {
        if (above == domain)
            return MAY_WRITE;
        if (above == NO_DOMAIN || is_sealed(above))
            break;
    }
    if (domain == NO_DOMAIN)
        return 0;
    for (const struct domain HIDDEN *above = domain; above != NO_DOMAIN; above = above->parent)
        if (above->parent == owner)
            return is_sealed(owner) ? 0 : MAY_READ;
    /* A grant lasts only while whoever gave it has the right. */
    unsigned granted = domain->grants[index_of(owner)];
    return granted && owner->parent != domain->parent ? granted & rights_over(domain->parent, owner) : granted;
}

bool goes_with(const struct domain HIDDEN *domain, uintptr_t address) {
    const struct domain HIDDEN *owner = domain_at(address);
    while (owner != NO_DOMAIN && owner != domain)
        owner = owner->parent;
    return owner == domain;
}

uintptr_t end_of_loans(const struct domain HIDDEN *domain, uintptr_t address) {
    for (size_t index = 0; index < domain->call.loan_count;) {
        const struct loan HIDDEN *loan = &domain->call.loans[index++];
        if (address - loan->start < loan->size) {
            address = loan->start + loan->size;
            index = 0;
        }
    }
    return address;
}

bool has_access(const struct domain HIDDEN *domain, uintptr_t start, size_t size, unsigned access) {
    const struct domain HIDDEN *owner = domain_at(start);
    bool ends_there =
        owner == NO_DOMAIN || size == BAILEY_GUARD_UNBOUNDED || size <= bytes_to_boundary(start, ARENA_BYTES);
    return !size || ((rights_over(domain, owner) & access) && ends_there) ||
           (domain != NO_DOMAIN && size <= end_of_loans(domain, start) - start);
}

bool domain_allows(uintptr_t start, size_t size, unsigned access) {
    const struct domain HIDDEN *domain = current_domain();
    /* The compiler cannot always see that a pointer is errno's. */
    return domain == NO_DOMAIN || has_access(domain, start, size, access) ||
           (start == (uintptr_t)&errno && size <= sizeof errno);
}
