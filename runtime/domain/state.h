/* What the runtime knows of each domain. All of it is in hidden memory, which no domain can write. */
#pragma once

#include <bailey/domain.h>

#include "domain/heap.h"
#include "isolation/threads.h"
#include "process/report.h"

#define LOCK_LIMIT 256
#define DESCRIPTOR_LIMIT 1024
#define ALLOWED_LIMIT 1024
/* As far as one instruction can write from an address. */
#define WIDEST_STORE 64

struct fault {
    bailey_fault_cause cause;
    int signal;
    struct violation violation; /* if it has a kind */
    struct breach breach;       /* otherwise */
    uintptr_t stack_pointer;
};

struct address_range {
    uintptr_t start;
    size_t size;
};

/* Memory of the caller's that the domain may write during one call. */
struct loan {
    uintptr_t start;
    size_t size;
};

struct held_lock {
    void *lock;
    bool is_mutex;
    int kind; /* of a mutex */
};

/* What a rollback must undo. */
struct call {
    uintptr_t resume; /* the caller's stack pointer; 0 unless the domain's own code is running */
    uintptr_t function;
    uint64_t caller_pkru; /* with SWITCH_KEYS, or 0 on a processor with no keys */
    size_t loan_count, lock_count, descriptor_count;
    uint64_t signal_mask;
    bool has_changed_mask;
    struct loan loans[BAILEY_DOMAIN_MAX_LOANS];
    struct held_lock locks[LOCK_LIMIT];
    int descriptors[DESCRIPTOR_LIMIT];
};
#define SWITCH_KEYS ((uint64_t)1 << 32)

/* One instruction that is being let through: see steps.c. */
struct step {
    uintptr_t start;
    size_t size;
    uint64_t signal_mask;
    uint32_t pkru;
    bool is_under_way;
    uint8_t after[WIDEST_STORE];
};

struct domain {
    uint64_t id;      /* its index and a serial number; 0 if the place is free, or the domain has been merged */
    uintptr_t runner; /* the thread that has claimed it, or 0 */
    struct domain HIDDEN *parent;
    uintptr_t arena;
    unsigned flags;
    enum mechanism_kind mechanism; /* MECHANISM_AUTO if the place is free */
    bool is_merged;
    bool is_sealed;     /* it is sealed, or inside a sealed domain */
    uint8_t key;        /* of its pages, or 0; a merged domain has its parent's */
    uint32_t open_keys; /* the PKRU bits that are clear while it runs */
    size_t child_count;
    size_t stack_size;
    unsigned long rollbacks, rollback_limit;
    uintptr_t copies; /* where the loans' old contents are saved, in ordinary memory */
    size_t copies_size;
    struct heap heap;
    struct call call;
    struct fault fault;
    struct step step;
    uint8_t grants[DOMAIN_LIMIT];
};

struct domain_tables {
    uint64_t serial;
    size_t used;                      /* no domain has had a higher index */
    size_t rotation;                  /* from an index to an arena, chosen at random */
    uintptr_t offset;                 /* within each arena, likewise */
    uint32_t shared_keys, spare_keys; /* PKRU bits of the keys for unsealed domains, and of those not in use */
    bool has_keys;                    /* the processor has protection keys */
    bool is_ready_for_guard, is_ready_for_keys;
    bool has_terminate_handler;
    uint32_t cleanups_offset; /* in libc's thread structure, or 0 */
    uintptr_t next_terminate_handler;
    struct address_range loader;
    size_t allowed_count;
    uintptr_t allowed[ALLOWED_LIMIT];
    struct domain domains[DOMAIN_LIMIT];
};

ASSERT_FITS(HIDDEN_DOMAINS, sizeof(struct domain_tables), HIDDEN_MARKS);

#define NO_DOMAIN HIDDEN_AT(struct domain, 0)

/* A thread's own state. It is in ordinary memory, so current_domain confirms `number` against the domain's state. */
struct domain_thread {
    uint32_t number; /* the index of the domain that the thread is in, plus one; or 0 */
    bool is_prepared, is_prepared_for_keys;
    bool faults_are_unblocked;
    bool has_allocated;
    uintptr_t signal_stack;
    size_t signal_stack_size;
    uintptr_t own_signal_stack;
    uintptr_t exceptions, cleanups; /* where the libraries have their lists, or 0 */
};

extern _Thread_local struct domain_thread domain_thread
    __attribute__((tls_model("initial-exec"), visibility("hidden")));
extern EXPORT _Thread_local uint32_t __bailey_domain_arena __attribute__((tls_model("initial-exec")));

static inline struct domain_tables HIDDEN *domain_tables(void) {
    return HIDDEN_AT(struct domain_tables, HIDDEN_DOMAINS);
}

static inline size_t index_of(const struct domain HIDDEN *domain) {
    return domain - domain_tables()->domains;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_EACH_DOMAIN(each)                                                                                          \
    for (struct domain HIDDEN *each = domain_tables()->domains;                                                        \
         each < domain_tables()->domains + domain_tables()->used; each++)                                              \
        if (each->mechanism)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The domain whose arena holds the address, or NO_DOMAIN. */
static inline struct domain HIDDEN *domain_at(uintptr_t address) {
    if (!is_in_domain_zone(address) || !has_domains())
        return NO_DOMAIN;
    size_t index = ((address >> BAILEY_ARENA_SHIFT) - domain_tables()->rotation) % DOMAIN_LIMIT;
    return domain_tables()->domains[index].mechanism ? &domain_tables()->domains[index] : NO_DOMAIN;
}

static inline struct domain HIDDEN *current_domain(void) {
    if (LIKELY(!has_domains()))
        return NO_DOMAIN;
    hidden_enter();
    if (!domain_thread.number)
        return NO_DOMAIN;
    struct domain HIDDEN *domain = &domain_tables()->domains[(domain_thread.number - 1) % DOMAIN_LIMIT];
    return domain->call.resume && domain->runner == thread_identity() ? domain : NO_DOMAIN;
}

static inline void set_current_domain(struct domain HIDDEN *domain) {
    bool is_guarded = domain != NO_DOMAIN && domain->mechanism == MECHANISM_GUARD;
    __bailey_domain_arena = is_guarded ? domain->arena >> BAILEY_ARENA_SHIFT : 0;
    domain_thread.number = domain == NO_DOMAIN ? 0 : index_of(domain) + 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline uint32_t keys_of(const struct domain HIDDEN *domain) {
    return domain->key ? key_bits(domain->key) : 0;
}

/* An arena has the heap, the stack, and the stack's mirror, far apart. An entry of the table keeps its arena from one
 * domain to the next, and with them its chunks of records. */
#define MIRROR_DISTANCE ((uintptr_t)256 << 20)

static inline uintptr_t heap_start(const struct domain HIDDEN *domain) {
    return domain->arena + MIRROR_DISTANCE + domain_tables()->offset;
}

static inline uintptr_t stack_top(const struct domain HIDDEN *domain) {
    return heap_start(domain) + BAILEY_DOMAIN_MAX_HEAP + MIRROR_DISTANCE;
}

static inline uintptr_t stack_bottom(const struct domain HIDDEN *domain) {
    return stack_top(domain) - domain->stack_size;
}
