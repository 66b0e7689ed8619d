#include "domain/family.h"

#include <pthread.h>

#include "core/kernel.h"
#include "core/options.h"
#include "core/start.h"
#include "domain/libraries.h"
#include "domain/loans.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "domain/start.h"

#define DEFAULT_STACK ((size_t)256 << 10)
#define SMALLEST_STACK ((size_t)32 << 10)
#define DEFAULT_HEAP ((size_t)64 << 20)
#define KNOWN_FLAGS                                                                                                    \
    (BAILEY_DOMAIN_TRANSIENT | BAILEY_DOMAIN_DATA | BAILEY_DOMAIN_SEALED | BAILEY_DOMAIN_ESCALATE | BAILEY_DOMAIN_SCRUB)

static void dismantle(struct domain HIDDEN *domain);

static void dismantle_children(struct domain HIDDEN *domain, bool merged_too) {
    FOR_EACH_DOMAIN(child) {
        if (domain->child_count && child->parent == domain && (merged_too || !child->is_merged))
            dismantle(child);
    }
}

static void end_running(struct domain HIDDEN *domain) {
    domain->id = 0;
    unmap_stack(domain);
    drop_loan_copies(domain);
    FOR_EACH_DOMAIN(other) {
        other->grants[index_of(domain)] = domain->grants[index_of(other)] = 0;
    }
}

/* The tables are locked. */
static void dismantle(struct domain HIDDEN *domain) {
    dismantle_children(domain, true);
    {
        WITH_KEYS(own, keys_of(domain));
        empty_memory(domain, 0);
        end_running(domain);
        heap_unmap(domain);
    }
    release_key(domain, 0);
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
    empty_memory(domain, stack_pointer);
}

void end_merged(struct domain HIDDEN *domain) {
    uint64_t mask = lock_tables();
    dismantle(domain);
    unlock_tables(mask);
}

static struct domain HIDDEN *free_place(void) {
    struct domain_tables HIDDEN *all = domain_tables();
    for (size_t index = 0; index < all->used; index++)
        if (!all->domains[index].mechanism)
            return &all->domains[index];
    return all->used < DOMAIN_LIMIT ? &all->domains[all->used++] : NO_DOMAIN;
}

static int build(const bailey_domain_options *options, enum mechanism_kind kind, struct domain HIDDEN *parent,
                 uint64_t *id) {
    struct domain HIDDEN *domain = free_place();
    if (domain == NO_DOMAIN)
        return ENOSPC;
    domain->parent = parent;
    domain->arena = DOMAIN_ZONE + ((index_of(domain) + domain_tables()->rotation) % DOMAIN_LIMIT * ARENA_BYTES);
    domain->flags = options->flags;
    domain->is_merged = false;
    domain->is_private = (options->flags & BAILEY_DOMAIN_SEALED) || (parent != NO_DOMAIN && parent->is_private);
    domain->rollbacks = 0;
    domain->rollback_limit = options->rollback_limit;
    domain->heap.limit = (align_up(options->heap_limit ?: DEFAULT_HEAP, PAGE_BYTES) / PAGE_BYTES) + RESERVE_PAGES;
    domain->fault.cause = BAILEY_FAULT_NONE;
    domain->mechanism = kind;
    if (parent != NO_DOMAIN)
        parent->child_count++;
    int error = kind == MECHANISM_PKEY ? claim_key(domain) : 0;
    if (!error && !(options->flags & BAILEY_DOMAIN_DATA)) {
        size_t stack = options->stack_size ?: DEFAULT_STACK;
        domain->stack_size = align_up(stack < SMALLEST_STACK ? SMALLEST_STACK : stack, PAGE_BYTES);
        error = map_stack(domain) ? 0 : ENOMEM;
    }
    if (error) {
        domain->stack_size = 0;
        dismantle(domain);
        return error;
    }
    update_open_keys();
    *id = (++domain_tables()->serial * DOMAIN_LIMIT) + index_of(domain);
    __atomic_store_n(&domain->id, *id, __ATOMIC_RELEASE);
    return 0;
}

/* An older program's options are shorter. A newer one's are understood only if what we do not know is zero. */
static bool read_options(const bailey_domain_options *given, bailey_domain_options *options) {
    *options = (bailey_domain_options){0};
    if (!given)
        return true;
    if (given->size < sizeof given->size || given->size > PAGE_BYTES)
        return false;
    for (size_t index = 0; index < given->size; index++) {
        if (index < sizeof *options)
            ((char *)options)[index] = ((const char *)given)[index];
        else if (((const char *)given)[index])
            return false;
    }
    const unsigned for_calls = BAILEY_DOMAIN_TRANSIENT | BAILEY_DOMAIN_ESCALATE;
    return !(options->flags & ~KNOWN_FLAGS) && options->stack_size <= BAILEY_DOMAIN_MAX_STACK &&
           options->heap_limit <= BAILEY_DOMAIN_MAX_HEAP &&
           !((options->flags & BAILEY_DOMAIN_DATA) && (options->flags & for_calls));
}

static enum mechanism_kind choose_mechanism(unsigned flags, const struct domain HIDDEN *parent) {
    enum mechanism_kind named = option_for_domains();
    /* Guard cannot stop the parent's foreign code from reading. */
    if (flags & BAILEY_DOMAIN_SEALED)
        return named == MECHANISM_GUARD ? MECHANISM_AUTO : MECHANISM_PKEY;
    if (parent != NO_DOMAIN)
        return parent->mechanism;
    return named ?: (summary()->guarded_accesses ? MECHANISM_GUARD : MECHANISM_PKEY);
}

static int create(const bailey_domain_options *options, struct domain HIDDEN *parent, uint64_t *id) {
    enum mechanism_kind kind = choose_mechanism(options->flags, parent);
    ON_BEHALF_OF(parent);
    int error = kind ? prepare_process(kind) : ENOTSUP;
    if (error)
        return error;
    if (parent == NO_DOMAIN)
        load_locale();
    uint64_t mask = lock_tables();
    error = build(options, kind, parent, id);
    unlock_tables(mask);
    return error;
}

EXPORT bailey_domain *bailey_domain_create(const bailey_domain_options *options) {
    struct domain HIDDEN *caller = calling_domain();
    start_runtime();
    bailey_domain_options known;
    uint64_t id = 0;
    int error = read_options(options, &known) ? create(&known, caller, &id) : EINVAL;
    if (error)
        errno = error;
    else
        refresh_keys(caller);
    return (bailey_domain *)id;
}

/* A data domain must not vanish under another thread's call. Those that hold a grant stay claimed while it goes. */
static bool claim_holders(const struct domain HIDDEN *data) {
    FOR_EACH_DOMAIN(holder) {
        if (holder->parent == data->parent && holder->grants[index_of(data)] && !claim(holder))
            return false;
    }
    return true;
}

static bool hand_over(struct domain HIDDEN *domain, struct domain HIDDEN *heir) {
    FOR_EACH_DOMAIN(child) {
        if (child->parent == domain && child->is_merged && !hand_over(child, heir))
            return false;
    }
    if (!release_key(domain, heir == NO_DOMAIN ? 0 : heir->key))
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
    if (!hand_over(domain, domain->parent))
        return ENOMEM;
    WITH_KEYS(own, keys);
    dismantle_children(domain, false);
    end_running(domain);
    if (!domain->heap.block_count)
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
    empty_memory(domain, 0);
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

static int set_grant(struct domain HIDDEN *domain, struct domain HIDDEN *data, unsigned rights) {
    if (data == NO_DOMAIN)
        return EBADF;
    if (!(data->flags & BAILEY_DOMAIN_DATA) || (domain->flags & BAILEY_DOMAIN_DATA))
        return EINVAL;
    if (data->parent != domain->parent && (rights & ~rights_over(domain->parent, data)))
        return EPERM;
    /* Under guard a data domain needs no key, until a sealed domain is to use it. */
    int error = rights && domain->mechanism == MECHANISM_PKEY && !data->key ? claim_key(data) : 0;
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

/* The other threads are gone, in the middle of whatever they were doing. */
static void settle_in_child(void) {
    if (!has_domains())
        return;
    hidden_enter();
    ON_BEHALF_OF(current_domain());
    forget_repeats();
    FOR_EACH_DOMAIN(domain) {
        domain->heap.lock = 0;
    }
    FOR_EACH_DOMAIN(domain) {
        if (domain->parent != NO_DOMAIN || !domain->runner || domain->runner == thread_identity())
            continue;
        end_loans(domain, true);
        empty_domain(domain, stack_bottom(domain));
        domain->call.resume = 0;
        release_claim(domain);
    }
}

/* After the handler that unlocks the tables. */
__attribute__((constructor(104))) static void watch_forks(void) {
    pthread_atfork(NULL, NULL, settle_in_child);
}
