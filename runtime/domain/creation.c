/* Making a domain: its options, its mechanism and its place. */
#include "domain/family.h"
#include "domain/heap.h"
#include "domain/keys.h"
#include "domain/libraries.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "domain/start.h"
#include "process/hooks.h"

#define DEFAULT_STACK ((size_t)256 << 10)
#define SMALLEST_STACK ((size_t)32 << 10)
#define DEFAULT_HEAP ((size_t)64 << 20)
/* More than a century, and safe to add to a clock. */
#define LONGEST_DEADLINE_US ((uint64_t)1 << 52)
#define KNOWN_FLAGS                                                                                                    \
    (BAILEY_DOMAIN_TRANSIENT | BAILEY_DOMAIN_DATA | BAILEY_DOMAIN_SEALED | BAILEY_DOMAIN_ESCALATE | BAILEY_DOMAIN_SCRUB)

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
    domain->arena = DOMAIN_ZONE_START + ((index_of(domain) + domain_tables()->rotation) % DOMAIN_LIMIT * ARENA_BYTES);
    domain->flags = options->flags;
    domain->is_merged = false;
    domain->is_sealed = (options->flags & BAILEY_DOMAIN_SEALED) || (parent != NO_DOMAIN && parent->is_sealed);
    domain->rollbacks = 0;
    domain->rollback_limit = options->rollback_limit;
    domain->time_limit = smaller(options->deadline_us, LONGEST_DEADLINE_US) * 1000;
    heap_set_limit(domain, options->heap_limit ?: DEFAULT_HEAP);
    domain->fault.cause = BAILEY_FAULT_NONE;
    domain->mechanism = kind;
    if (parent != NO_DOMAIN)
        parent->child_count++;
    size_t stack = align_up(larger(options->stack_size ?: DEFAULT_STACK, SMALLEST_STACK), PAGE_BYTES);
    domain->stack_size = options->flags & BAILEY_DOMAIN_DATA ? 0 : stack;
    int error = kind == MECHANISM_PKEY ? start_using_keys(domain) : 0;
    if (error || (domain->stack_size && !map_stack(domain))) {
        dismantle(domain);
        return error ?: ENOMEM;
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
           !((options->flags & BAILEY_DOMAIN_DATA) && ((options->flags & for_calls) || options->deadline_us));
}

static enum mechanism_kind choose_mechanism(unsigned flags, const struct domain HIDDEN *parent) {
    enum mechanism_kind named = hidden_state()->for_domains;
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
