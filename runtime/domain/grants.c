/* Giving a domain rights over a data domain. */
#include "domain/family.h"
#include "domain/keys.h"
#include "domain/rights.h"

static int set_grant(struct domain HIDDEN *domain, struct domain HIDDEN *data, unsigned rights) {
    if (data == NO_DOMAIN)
        return EBADF;
    if (!(data->flags & BAILEY_DOMAIN_DATA) || (domain->flags & BAILEY_DOMAIN_DATA))
        return EINVAL;
    if (data->parent != domain->parent && (rights & ~rights_over(domain->parent, data)))
        return EPERM;
    /* Under guard a data domain needs no key, until a sealed domain is to use it. */
    int error = rights && domain->mechanism == MECHANISM_PKEY && !data->key ? start_using_keys(data) : 0;
    if (!error)
        domain->grants[index_of(data)] = rights;
    update_open_keys();
    return error;
}

static int grant(bailey_domain *handle, bailey_domain *data, unsigned rights, struct domain HIDDEN *caller) {
    ON_BEHALF_OF(caller);
    struct domain HIDDEN *domain = NO_DOMAIN;
    int error = claim_child(handle, caller, &domain);
    if (error)
        return error;
    uint64_t mask = lock_tables();
    error = set_grant(domain, domain_of(data), rights);
    unlock_tables(mask);
    release_claim(domain);
    return error;
}

EXPORT int bailey_domain_grant(bailey_domain *domain, bailey_domain *data, unsigned rights) {
    struct domain HIDDEN *caller = calling_domain();
    if (rights & ~(BAILEY_DOMAIN_READ | BAILEY_DOMAIN_WRITE))
        return -EINVAL;
    int error = grant(domain, data, rights & BAILEY_DOMAIN_WRITE ? MAY_WRITE : rights ? MAY_READ : 0, caller);
    if (!error)
        refresh_keys(caller);
    return -error;
}
