#include "domain/family.h"

#include "domain/descriptors.h"
#include "domain/heap.h"
#include "domain/keys.h"
#include "domain/loans.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "domain/start.h"

static void dismantle_children(struct domain HIDDEN *domain, bool merged_too) {
    FOR_EACH_DOMAIN(child) {
        if (domain->child_count && child->parent == domain && (merged_too || !child->is_merged))
            dismantle(child);
    }
}

/* A library that has forgotten its descriptors would never close them. */
static void empty_itself(struct domain HIDDEN *domain, uintptr_t stack_pointer) {
    if (domain->instance_count)
        close_all_descriptors(domain);
    empty_memory(domain, stack_pointer);
}

static void end_running(struct domain HIDDEN *domain) {
    domain->id = 0;
    unmap_stack(domain);
    disown_descriptors(domain);
    instances_unload(domain, 0);
    drop_loan_copies(domain);
    FOR_EACH_DOMAIN(other) {
        other->grants[index_of(domain)] = domain->grants[index_of(other)] = 0;
    }
}

void dismantle(struct domain HIDDEN *domain) {
    dismantle_children(domain, true);
    {
        WITH_KEYS(own, keys_of(domain));
        empty_itself(domain, 0);
        end_running(domain);
        heap_unmap(domain);
    }
    stop_using_keys(domain, NO_DOMAIN);
    heap_drop_books(domain);
    if (domain->parent != NO_DOMAIN)
        domain->parent->child_count--;
    domain->mechanism = MECHANISM_AUTO;
    domain->call.resume = 0;
    release_claim(domain);
}

void empty_domain(struct domain HIDDEN *domain, uintptr_t stack_pointer) {
    if (UNLIKELY(domain->child_count)) {
        uint64_t mask = lock_tables();
        dismantle_children(domain, true);
        update_open_keys();
        unlock_tables(mask);
    }
    empty_itself(domain, stack_pointer);
}

void end_merged(struct domain HIDDEN *domain) {
    uint64_t mask = lock_tables();
    dismantle(domain);
    unlock_tables(mask);
}

/* A data domain must not vanish under another thread's call. So each sibling that has a grant on it is claimed until it
 * has gone. */
static bool claim_holders(const struct domain HIDDEN *data) {
    FOR_EACH_DOMAIN(holder) {
        if (holder->parent == data->parent && holder->grants[index_of(data)] && !claim(holder))
            return false;
    }
    return true;
}

static bool pass_to_heir(struct domain HIDDEN *domain, struct domain HIDDEN *heir) {
    FOR_EACH_DOMAIN(child) {
        if (child->parent == domain && child->is_merged && !pass_to_heir(child, heir))
            return false;
    }
    if (!stop_using_keys(domain, heir))
        return false;
    domain->is_merged = true;
    if (domain->parent != NO_DOMAIN)
        domain->parent->child_count--;
    if (heir != NO_DOMAIN)
        heir->child_count++;
    domain->parent = heir;
    return true;
}

static int merge(struct domain HIDDEN *domain) {
    uint32_t keys = keys_of(domain);
    if (!pass_to_heir(domain, domain->parent))
        return ENOMEM;
    WITH_KEYS(own, keys);
    dismantle_children(domain, false);
    end_running(domain);
    if (heap_is_empty(domain))
        dismantle(domain);
    return 0;
}

typedef int ending(struct domain HIDDEN *domain);

static int discard(struct domain HIDDEN *domain) {
    dismantle(domain);
    return 0;
}

static int reset(struct domain HIDDEN *domain) {
    dismantle_children(domain, true);
    empty_itself(domain, 0);
    return 0;
}

static int end_child(const bailey_domain *handle, struct domain HIDDEN *caller, ending *end) {
    ON_BEHALF_OF(caller);
    struct domain HIDDEN *domain = NO_DOMAIN;
    int error = claim_child(handle, caller, &domain);
    if (error)
        return error;
    uint64_t mask = lock_tables();
    if (end == merge && (domain->flags & BAILEY_DOMAIN_SEALED))
        error = EPERM;
    else
        error = claim_holders(domain) ? end(domain) : EBUSY;
    update_open_keys();
    FOR_EACH_DOMAIN(claimed) {
        if (claimed->parent == caller && claimed->runner == thread_identity() && !claimed->call.resume)
            release_claim(claimed);
    }
    unlock_tables(mask);
    return error;
}

static int end_and_refresh(const bailey_domain *handle, ending *end) {
    struct domain HIDDEN *caller = calling_domain();
    int error = end_child(handle, caller, end);
    if (!error)
        refresh_keys(caller);
    return -error;
}

EXPORT void bailey_domain_destroy(bailey_domain *domain) {
    int error = domain ? -end_and_refresh(domain, discard) : 0;
    if (error)
        errno = error;
}

EXPORT int bailey_domain_merge(bailey_domain *domain) {
    return end_and_refresh(domain, merge);
}

EXPORT int bailey_domain_reset(bailey_domain *domain) {
    return end_and_refresh(domain, reset);
}

EXPORT const char *bailey_domain_mechanism(const bailey_domain *domain) {
    struct domain HIDDEN *child = NO_DOMAIN;
    int error = find_child(domain, calling_domain(), &child);
    if (error)
        errno = error;
    return error ? NULL : mechanism_name(child->mechanism);
}

EXPORT bailey_domain *bailey_domain_current(void) {
    const struct domain HIDDEN *domain = current_domain();
    return domain == NO_DOMAIN ? NULL : (bailey_domain *)domain->id;
}

void call_outside_domain(void (*function)(uintptr_t, const struct bailey_layout *), uintptr_t object,
                         const struct bailey_layout *layout) {
    struct domain HIDDEN *caller = calling_domain();
    ON_BEHALF_OF(caller);
    function(object, layout);
}

/* The other threads are gone, in the middle of whatever they were doing. */
void domains_in_child(void) {
    if (!has_domains())
        return;
    ON_BEHALF_OF(current_domain());
    FOR_EACH_DOMAIN(domain) {
        heap_unlock_in_child(domain);
        domain->call.is_waiting = false;
    }
    domain_tables()->key_waiters = 0;
    prepare_thread_in_child();
    FOR_EACH_DOMAIN(domain) {
        if (domain->parent != NO_DOMAIN || !domain->runner || domain->runner == thread_identity())
            continue;
        end_loans(domain, true);
        if (domain->errno_state.is_set_by_libc)
            reclaim_errno(domain);
        empty_domain(domain, stack_bottom(domain));
        domain->call.resume = domain->call.lock_count = 0;
        release_claim(domain);
    }
}
