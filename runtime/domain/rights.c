/* A domain may write its own memory and its descendants', stopping at any that is sealed. It may read its ancestors'
 * memory, the program's included, except a sealed ancestor's. Anything else needs a grant or a loan. A merged domain's
 * memory counts as its parent's. Guard applies these rules at each check; pkey turns them into PKRU bits. */
#include "domain/rights.h"

#include <errno.h>

#include "base/kernel.h"
#include "domain/memory.h"
#include "isolation/pkey.h"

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

/* Loans may lie side by side, and one access may span them. */
static bool is_lent(const struct domain HIDDEN *domain, uintptr_t start, size_t size) {
    for (size_t index = 0; index < domain->call.loan_count;) {
        const struct loan HIDDEN *loan = &domain->call.loans[index++];
        if (start - loan->start >= loan->size)
            continue;
        size_t room = loan->start + loan->size - start;
        if (size <= room)
            return true;
        start += room;
        size -= room;
        index = 0;
    }
    return false;
}

bool has_access(const struct domain HIDDEN *domain, uintptr_t start, size_t size, unsigned access) {
    const struct domain HIDDEN *owner = domain_at(start);
    bool ends_there =
        owner == NO_DOMAIN || size == BAILEY_GUARD_UNBOUNDED || size <= bytes_to_boundary(start, ARENA_BYTES);
    return !size || ((rights_over(domain, owner) & access) && ends_there) ||
           (domain != NO_DOMAIN && is_lent(domain, start, size));
}

bool domain_allows(uintptr_t start, size_t size, unsigned access) {
    const struct domain HIDDEN *domain = current_domain();
    /* The compiler cannot always see that a pointer is errno's. */
    return domain == NO_DOMAIN || has_access(domain, start, size, access) ||
           (start == (uintptr_t)&errno && size <= sizeof errno);
}

/* Any thread outside a domain may open the keys of unsealed domains, and nothing can close them there again. So those
 * keys are never given back to the kernel, which might hand one to a vault. */
int claim_key(struct domain HIDDEN *domain) {
    struct domain_tables HIDDEN *all = domain_tables();
    int key = !domain->is_sealed && all->spare_keys ? __builtin_ctz(all->spare_keys) / 2 : allocate_closed_key();
    if (key < 0)
        return key == -ENOSPC ? ENOSPC : ENOTSUP;
    summary()->domain_keys |= key_bits(key);
    if (domain->is_sealed) {
        summary()->sealed_keys |= key_bits(key);
    } else {
        all->shared_keys |= key_bits(key);
        all->spare_keys |= key_bits(key);
    }
    if (!set_domain_key(domain, key))
        return ENOMEM;
    all->spare_keys &= ~key_bits(key);
    return 0;
}

bool release_key(struct domain HIDDEN *domain, int next_key) {
    int key = domain->is_merged ? 0 : domain->key;
    if (!set_domain_key(domain, next_key))
        return false;
    if (key && !domain->is_sealed) {
        domain_tables()->spare_keys |= key_bits(key);
    } else if (key) {
        summary()->domain_keys &= ~key_bits(key);
        summary()->sealed_keys &= ~key_bits(key);
        KERNEL_CALL(SYS_pkey_free, key);
    }
    return true;
}

void update_open_keys(void) {
    FOR_EACH_DOMAIN(domain) {
        if (domain->mechanism != MECHANISM_PKEY || !domain->stack_size)
            continue;
        uint32_t open = 0;
        FOR_EACH_DOMAIN(owner) {
            unsigned rights = rights_over(domain, owner);
            open |= keys_of(owner) & (rights == MAY_WRITE ? ~0U : rights ? ACCESS_DISABLED_BITS : 0);
        }
        domain->open_keys = open;
    }
}
