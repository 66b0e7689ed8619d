/* A domain needs a key of its own only while it runs, or while a running domain uses its memory. The others are parked:
 * their pages share one key, which no domain has open. Sealed and unsealed domains each have a pool of keys.
 *
 * Any thread outside a domain may open the unsealed pool, and nothing can close it there again, or open it from another
 * thread. So that pool is taken whole at the start, and is never given back.
 *
 * A key is taken away only if no other thread runs a domain that has it open. The taker clears `open_keys` and then
 * looks at the runners, and a caller claims its domain and then reads `open_keys`, so one of them sees the other. */
#include "domain/keys.h"

#include <linux/futex.h>

#include "base/clock.h"
#include "domain/memory.h"
#include "domain/rights.h"
#include "isolation/pkey.h"

/* The parking key, and one to run with. */
#define SMALLEST_POOL 2
/* How long a domain keeps its key while threads wait for one. */
#define TURN_NS 1000000
#define POLL_NS_FOR_EACH_WAITER 200000

#define FOR_EACH_KEY(key, keys)                                                                                        \
    for (int(key) = 1; (key) < KEY_COUNT; (key)++)                                                                     \
        if ((keys) & key_bits(key))

static uint32_t HIDDEN *pool_of(bool is_sealed) {
    return is_sealed ? &summary()->sealed_keys : &domain_tables()->shared_keys;
}

static uint32_t usable_keys(bool is_sealed) {
    return *pool_of(is_sealed) & ~key_bits(domain_tables()->parking_keys[is_sealed]);
}

/* Returns the key, or a negative errno. */
static int grow_pool(bool is_sealed) {
    bool may_grow = count_keys(*pool_of(is_sealed)) < SMALLEST_POOL ||
                    may_take_key(is_sealed ? KEYS_FOR_SEALED_DOMAINS : KEYS_FOR_DOMAINS);
    int key = may_grow ? allocate_closed_key() : -ENOSPC;
    if (key > 0) {
        *pool_of(is_sealed) |= key_bits(key);
        summary()->domain_keys |= key_bits(key);
    }
    return key;
}

static void free_pool(bool is_sealed) {
    FOR_EACH_KEY(key, *pool_of(is_sealed)) {
        KERNEL_CALL(SYS_pkey_free, key);
    }
    summary()->domain_keys &= ~*pool_of(is_sealed);
    *pool_of(is_sealed) = 0;
}

static int make_pool(bool is_sealed) {
    int parking = grow_pool(is_sealed);
    int key = parking < 0 ? parking : grow_pool(is_sealed);
    if (key < 0) {
        free_pool(is_sealed);
        return key == -ENOSPC ? ENOSPC : ENOTSUP;
    }
    domain_tables()->parking_keys[is_sealed] = parking;
    while (!is_sealed && grow_pool(false) > 0) {
    }
    return 0;
}

static uint32_t bits_to_open(const struct domain HIDDEN *domain, int key) {
    const struct domain HIDDEN *owner = domain_tables()->key_owners[key];
    bool may_run = domain->mechanism == MECHANISM_PKEY && domain->stack_size;
    unsigned rights = owner != NO_DOMAIN && may_run ? rights_over(domain, owner) : 0;
    return key_bits(key) & (rights == MAY_WRITE ? ~0U : rights ? ACCESS_DISABLED_BITS : 0);
}

static void update_keys(uint32_t keys) {
    FOR_EACH_DOMAIN(domain) {
        uint32_t open = domain->open_keys & ~keys;
        FOR_EACH_KEY(key, keys) {
            open |= bits_to_open(domain, key);
        }
        domain->open_keys = open;
    }
}

void update_open_keys(void) {
    if (summary()->domain_keys)
        update_keys(~0U);
}

/* Merged domains follow their heir. */
static bool move_to_key(struct domain HIDDEN *domain, int key) {
    bool has_moved = set_domain_key(domain, key);
    FOR_EACH_DOMAIN(child) {
        if (domain->child_count && child->parent == domain && child->is_merged)
            has_moved &= move_to_key(child, key);
    }
    return has_moved;
}

static bool has_own_key(const struct domain HIDDEN *domain) {
    return domain_tables()->key_owners[domain->key] == domain;
}

static bool take_key(struct domain HIDDEN *domain, int key) {
    /* Even if some pages stay parked, since others may have the key by now. */
    domain_tables()->key_owners[key] = domain;
    domain->key_time = nanoseconds_by(CLOCK_MONOTONIC);
    bool has_moved = move_to_key(domain, key);
    update_keys(key_bits(key));
    return has_moved;
}

/* The thread's own domains do not count, since it refreshes their rights. */
static bool is_run_elsewhere(const struct domain HIDDEN *domain) {
    uintptr_t runner = __atomic_load_n(&domain->runner, __ATOMIC_SEQ_CST);
    return runner && runner != thread_identity();
}

static bool try_to_park(struct domain HIDDEN *owner) {
    int key = owner->key;
    bool is_needed = owner->call.resume || is_run_elsewhere(owner);
    FOR_EACH_DOMAIN(user) {
        if (is_needed || !(user->open_keys & key_bits(key)))
            continue;
        is_needed = is_run_elsewhere(user);
        if (!is_needed) {
            __atomic_store_n(&user->open_keys, user->open_keys & ~key_bits(key), __ATOMIC_SEQ_CST);
            is_needed = is_run_elsewhere(user);
        }
    }
    if (is_needed || !move_to_key(owner, domain_tables()->parking_keys[owner->is_sealed])) {
        move_to_key(owner, key);
        update_keys(key_bits(key));
        return false;
    }
    domain_tables()->key_owners[key] = NO_DOMAIN;
    return true;
}

static bool is_outermost(const struct domain HIDDEN *domain) {
    return domain != NO_DOMAIN && domain->parent == NO_DOMAIN && domain->stack_size;
}

/* The program's own domains leave one key of a large pool, or they could all wait for one for a child or a grant. */
static bool must_replace_its_like(const struct domain HIDDEN *domain) {
    int others = 0;
    FOR_EACH_KEY(key, usable_keys(false)) {
        others += !is_outermost(domain_tables()->key_owners[key]);
    }
    return is_outermost(domain) && !domain->is_sealed && others <= (count_keys(usable_keys(false)) > 2);
}

static int spare_key(const struct domain HIDDEN *domain) {
    FOR_EACH_KEY(key, usable_keys(domain->is_sealed)) {
        if (domain_tables()->key_owners[key] == NO_DOMAIN)
            return must_replace_its_like(domain) ? 0 : key;
    }
    int key = domain->is_sealed ? grow_pool(true) : 0;
    return key > 0 ? key : 0;
}

static int key_of_victim(const struct domain HIDDEN *domain, uint32_t kept) {
    bool must_be_outermost = must_replace_its_like(domain);
    for (int tries = 0; tries < KEY_COUNT; tries++) {
        int key = ++domain_tables()->next_victim % KEY_COUNT;
        struct domain HIDDEN *owner = domain_tables()->key_owners[key];
        if ((usable_keys(domain->is_sealed) & ~kept & key_bits(key)) && owner != NO_DOMAIN && !owner->runner &&
            (!must_be_outermost || is_outermost(owner)) && try_to_park(owner))
            return key;
    }
    return 0;
}

int start_using_keys(struct domain HIDDEN *domain) {
    int error = *pool_of(domain->is_sealed) ? 0 : make_pool(domain->is_sealed);
    if (error)
        return error;
    int key = spare_key(domain);
    return (key ? take_key(domain, key) : move_to_key(domain, domain_tables()->parking_keys[domain->is_sealed]))
               ? 0
               : ENOMEM;
}

bool stop_using_keys(struct domain HIDDEN *domain, struct domain HIDDEN *heir) {
    int key = domain->key;
    bool was_own = has_own_key(domain);
    if (!set_domain_key(domain, heir == NO_DOMAIN ? 0 : heir->key))
        return false;
    if (was_own) {
        domain_tables()->key_owners[key] = NO_DOMAIN;
        update_keys(key_bits(key));
    }
    if (!key || !domain->is_sealed)
        return true;
    FOR_EACH_DOMAIN(other) {
        if (other->is_sealed && other->key)
            return true;
    }
    free_pool(true);
    return true;
}

static bool may_any_call_end(void) {
    FOR_EACH_DOMAIN(domain) {
        if (domain->key && is_run_elsewhere(domain) && !domain->call.is_waiting)
            return true;
    }
    return false;
}

static void note_waiting(struct domain HIDDEN *domain, struct domain HIDDEN *running, bool is_waiting) {
    if (domain->runner == thread_identity())
        domain->call.is_waiting = is_waiting;
    for (; running != NO_DOMAIN; running = running->parent)
        running->call.is_waiting = is_waiting;
}

static uintptr_t turns_address(void) {
    return hidden_fixed()->base + (uintptr_t)&domain_tables()->keys_given_up;
}

/* A domain that goes idle keeps its key, so waiters must also look for themselves. */
static void wait_for_turn(uint32_t seen) {
    uint64_t wait =
        POLL_NS_FOR_EACH_WAITER * (uint64_t)__atomic_add_fetch(&domain_tables()->key_waiters, 1, __ATOMIC_RELAXED);
    struct timespec limit = as_timespec(wait);
    KERNEL_CALL(SYS_futex, turns_address(), FUTEX_WAIT_PRIVATE, seen, &limit);
    __atomic_sub_fetch(&domain_tables()->key_waiters, 1, __ATOMIC_RELAXED);
}

int fetch_key(struct domain HIDDEN *domain, struct domain HIDDEN *running, uint32_t kept) {
    /* Behind those that wait already. A thread that is in a domain goes first, since it holds a key meanwhile. */
    bool may_try = !domain_tables()->key_waiters || running != NO_DOMAIN;
    uint64_t deadline = running != NO_DOMAIN ? running->call.deadline
                        : domain->time_limit ? nanoseconds_by(CLOCK_MONOTONIC) + domain->time_limit
                                             : 0;
    for (int hopeless_tries = 0;; may_try = true) {
        uint64_t mask = lock_tables();
        int key = !may_try || has_own_key(domain) ? 0 : spare_key(domain) ?: key_of_victim(domain, kept);
        int error = key && !take_key(domain, key) ? ENOMEM : has_own_key(domain) ? 0 : EAGAIN;
        /* Twice, since the last call may have ended only just now. */
        hopeless_tries = error == EAGAIN && may_try && !may_any_call_end() ? hopeless_tries + 1 : 0;
        error = hopeless_tries == 2 ? ENOSPC : error;
        error = error == EAGAIN && deadline && nanoseconds_by(CLOCK_MONOTONIC) >= deadline ? ETIMEDOUT : error;
        note_waiting(domain, running, error == EAGAIN);
        uint32_t seen = domain_tables()->keys_given_up;
        unlock_tables(mask);
        if (error != EAGAIN)
            return error;
        wait_for_turn(seen);
    }
}

struct domain HIDDEN *owner_out_of_reach(const struct domain HIDDEN *running, uintptr_t address, uint32_t pkru) {
    struct domain HIDDEN *owner = domain_at(address);
    while (owner != NO_DOMAIN && owner->is_merged)
        owner = owner->parent;
    unsigned rights = owner != NO_DOMAIN && owner->key ? rights_over(running, owner) : 0;
    return rights && (pkru & key_bits(owner->key) & (rights == MAY_WRITE ? ~0U : ACCESS_DISABLED_BITS)) ? owner
                                                                                                        : NO_DOMAIN;
}

void offer_key_slowly(struct domain HIDDEN *domain) {
    if (!domain->key || nanoseconds_by(CLOCK_MONOTONIC) - domain->key_time < TURN_NS)
        return;
    uint64_t mask = lock_tables();
    bool is_given_up = has_own_key(domain) && try_to_park(domain);
    domain_tables()->keys_given_up += is_given_up;
    unlock_tables(mask);
    if (is_given_up)
        KERNEL_CALL(SYS_futex, turns_address(), FUTEX_WAKE_PRIVATE, 1);
}
