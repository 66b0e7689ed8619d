/* What the runtime knows of each domain. All of it is in hidden memory, which no domain can write. */
#pragma once

#include <locale.h>

#include <bailey/domain.h>

#include "domain/instance.h"
#include "isolation/threads.h"
#include "process/report.h"

#define LOCK_LIMIT 256
#define DESCRIPTOR_LIMIT 1024
/* Descriptors with a higher number cannot be tracked. It is the kernel's usual limit. */
#define DESCRIPTOR_NUMBERS (1 << 20)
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
    bool was_blank; /* it was all zeroes, as a default lock is, and much else too */
    int kind;       /* of a mutex */
};

/* What a rollback must undo. */
struct call {
    uintptr_t resume; /* the caller's stack pointer; 0 unless the domain's own code is running */
    uintptr_t function;
    uint64_t caller_pkru; /* with SWITCH_KEYS, or 0 on a processor with no keys */
    uint64_t deadline;    /* in nanoseconds of CLOCK_MONOTONIC, its ancestors' included; or 0 */
    size_t loan_count, lock_count;
    uint64_t signal_mask;
    locale_t locale; /* the thread's, if the call has changed it */
    bool has_changed_mask;
    bool has_partial_pages; /* under pkey, a loan starts or ends within a page */
    bool is_waiting;        /* for a key */
    struct loan loans[BAILEY_DOMAIN_MAX_LOANS];
    struct held_lock locks[LOCK_LIMIT];
};
#define SWITCH_KEYS ((uint64_t)1 << 32)

/* One instruction that is being let through: see steps.c. */
struct step {
    struct address_range watched; /* what it must not change */
    uint64_t signal_mask;
    uint32_t pkru;
    bool is_under_way;
    bool sets_errno;
    uint8_t saved[WIDEST_STORE];
};

/* See errno_place.c. */
struct errno_state {
    bool is_set_by_libc;
    int earlier;
};

/* The descriptors that a domain has opened. Those before `kept` were left open by earlier calls. */
struct descriptor_list {
    size_t count, kept;
    int numbers[DESCRIPTOR_LIMIT];
};

struct domain {
    uint64_t id;      /* its index and a serial number; 0 if the place is free, or the domain has been merged */
    uintptr_t runner; /* the thread that has claimed it, or 0 */
    struct domain HIDDEN *parent;
    uintptr_t arena;
    unsigned flags;
    enum mechanism_kind mechanism; /* MECHANISM_AUTO if the place is free */
    bool is_merged;
    bool is_sealed;        /* it is sealed, or inside a sealed domain */
    bool is_unconstructed; /* its libraries' constructors have yet to run */
    uint8_t key;           /* of its pages, or 0; a merged domain has its parent's. See keys.c. */
    uint32_t open_keys;    /* the PKRU bits that are clear while it runs */
    uint64_t key_time;     /* when it got its key */
    size_t child_count;
    size_t stack_size;
    size_t stack_reach, heap_reach; /* how much of each can be accessed: see memory.c */
    uint32_t heap_pages;            /* the most that it may have */
    bool has_heap;
    unsigned long rollbacks, rollback_limit;
    uint64_t time_limit; /* of a call, in nanoseconds; or 0 */
    uintptr_t copies;    /* where the loans' old contents are saved, in ordinary memory */
    size_t copies_size, copies_used;
    struct errno_state errno_state;
    size_t instance_count;
    uintptr_t instances_thread; /* the thread that their initial-exec variables were placed for, if they have any */
    struct call call;
    struct fault fault;
    struct step step;
    struct descriptor_list descriptors;
    struct instance instances[INSTANCE_LIMIT]; /* each after those that it needs */
    uint8_t grants[DOMAIN_LIMIT];
};

#define LOCALE_LIMIT 256

struct shared_locale {
    uint64_t hash; /* of its names */
    void *locale;
};

struct domain_tables {
    uint64_t serial;
    size_t used;          /* no domain has had a higher index */
    size_t rotation;      /* from an index to an arena, chosen at random */
    uintptr_t offset;     /* within each arena, likewise */
    uint32_t shared_keys; /* PKRU bits of the keys for unsealed domains */
    uint32_t key_waiters; /* threads that wait for a key */
    int cancellations_under_way;
    uint32_t locale_count;
    struct shared_locale locales[LOCALE_LIMIT];
    uint32_t keys_given_up;  /* what they wait on */
    uint8_t parking_keys[2]; /* by is_sealed */
    uint8_t next_victim;
    struct domain HIDDEN *key_owners[KEY_COUNT];
    bool has_keys; /* the processor has protection keys */
    bool has_avx, has_avx512;
    bool is_ready_for_guard, is_ready_for_keys;
    bool has_terminate_handler;
    uint32_t cleanups_offset; /* in libc's thread structure, or 0 */
    uintptr_t next_terminate_handler;
    struct address_range loader;
    uintptr_t gamma_sign; /* where lgamma puts it, or 0 */
    size_t allowed_count;
    uintptr_t allowed[ALLOWED_LIMIT];
    struct domain domains[DOMAIN_LIMIT];
    uint64_t descriptor_owners[DESCRIPTOR_NUMBERS]; /* see descriptors.c */
};

ASSERT_FITS(HIDDEN_DOMAINS, sizeof(struct domain_tables), HIDDEN_MARKS);

#define NO_DOMAIN HIDDEN_AT(struct domain, 0)

/* A thread's own state. It is in ordinary memory, so current_domain confirms `number` against the domain's state. */
struct domain_thread {
    uint32_t number; /* the index of the domain that the thread is in, plus one; or 0 */
    bool is_prepared, is_prepared_for_keys;
    bool faults_are_unblocked;
    bool has_allocated;
    char system_calls;       /* SYSCALL_DISPATCH_FILTER_BLOCK in a domain: the kernel reads it */
    bool is_uninterruptible; /* the runtime is at work in libc for the domain, and must not be interrupted */
    bool has_timer, timer_is_set;
    /* See interruptions.c. pthread_cancel sets the first, from another thread. */
    bool is_cancelled, may_be_cancelled, cancels_at_once, cancellation_is_due, has_ended_a_call;
    uint8_t last_fetched_key;
    uint8_t sealed_key; /* of the domain whose registers a signal would find, if that is sealed */
    int timer;
    int *errno_place; /* the domain's own errno, or NULL */
    int *libc_errno;
    uintptr_t signal_stack;
    size_t signal_stack_size;
    uintptr_t own_signal_stack;
    uintptr_t lowest_frame;         /* on the signal stack, of those that hold a domain's registers; or 0 */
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

/* The same with fewer steps, where the caller needs no more than a hint: NO_DOMAIN proves nothing. */
static inline __attribute__((always_inline)) struct domain HIDDEN *domain_with_this_stack(void) {
    struct domain HIDDEN *domain = &domain_tables()->domains[(domain_thread.number - 1) % DOMAIN_LIMIT];
    return domain_thread.number && (uintptr_t)__builtin_frame_address(0) - domain->arena < ARENA_BYTES ? domain
                                                                                                       : NO_DOMAIN;
}

/* The keys that the domain's pages may have, now or after another thread has taken its key away. */
static inline uint32_t keys_of(const struct domain HIDDEN *domain) {
    return !domain->key ? 0 : domain->is_sealed ? summary()->sealed_keys : domain_tables()->shared_keys;
}

/* An arena has the libraries, two pages of variables, the heap, the stack, and the stack's mirror, far apart. An entry
 * of the table keeps its arena from one domain to the next, and with them its chunks of records. */
#define MIRROR_DISTANCE ((uintptr_t)256 << 20)
#define CHUNK_DISTANCE ((uintptr_t)1 << BAILEY_CHUNK_SHIFT)

static inline uintptr_t heap_start(const struct domain HIDDEN *domain) {
    return domain->arena + MIRROR_DISTANCE + domain_tables()->offset;
}

#define ROOM_FOR_INSTANCES ((size_t)224 << 20)

static inline uintptr_t instances_start(const struct domain HIDDEN *domain) {
    return heap_start(domain) - MIRROR_DISTANCE + CHUNK_DISTANCE;
}

/* errno has the first page to itself, and statics.h describes the second. */
#define VARIABLES_BYTES (2 * PAGE_BYTES)

static inline uintptr_t variables_start(const struct domain HIDDEN *domain) {
    return heap_start(domain) - (CHUNK_DISTANCE / 2);
}

static inline uintptr_t stack_top(const struct domain HIDDEN *domain) {
    return heap_start(domain) + BAILEY_DOMAIN_MAX_HEAP + MIRROR_DISTANCE;
}

static inline uintptr_t stack_bottom(const struct domain HIDDEN *domain) {
    return stack_top(domain) - domain->stack_size;
}
