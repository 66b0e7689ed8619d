/* The mechanism pkey. Regions share a few protection keys, which each thread switches in its own PKRU register. One
 * with no key has no access at all, and takes a key from a region that nobody has open.
 *
 * An opener adds its right and then reads `quick_key`. A taker clears that, meets the other threads, and then looks at
 * the rights. So one of them sees the other, and opening needs no fence.
 *
 * If every key is in use, a thread puts the region on a key that it alone has open, until it closes the region. A
 * thread that has none borrows one that was left for domains, which take it back when they need it.
 *
 * No thread can open a key for another. So a thread that shares a key also pins its other ones: their regions open and
 * close under the lock until it closes them. A second thread can then have a region off the shared key, by making it
 * trade places with a pinned one. */
#include "isolation/shared_keys.h"

#include <errno.h>
#include <sys/mman.h>
#include <time.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/other_threads.h"
#include "isolation/mechanism.h"
#include "isolation/pkey.h"
#include "isolation/threads.h"

#define WAIT_NS 100000
#define MOST_WAITS 20000

static struct region_key HIDDEN *use_of(int key) {
    return &tables()->keys[key];
}

static int give_pages_key(struct region HIDDEN *region, int key) {
    int protection = key ? PROT_READ | PROT_WRITE : PROT_NONE;
    return error_of(KERNEL_CALL(SYS_pkey_mprotect, region->start, region->size, protection, key));
}

static int protect(struct region HIDDEN *region) {
    return give_pages_key(region, region->key);
}

static void allow_quick_opens(struct region HIDDEN *region) {
    __atomic_store_n(&region->quick_key, use_of(region->key)->sharer ? 0 : region->key, __ATOMIC_RELEASE);
}

static void set_key(struct region HIDDEN *region, int key) {
    if (region->key)
        use_of(region->key)->slots -= region - tables()->regions, use_of(region->key)->count--;
    if (!use_of(region->key)->count)
        use_of(region->key)->sharer = 0;
    if (key)
        use_of(key)->slots += region - tables()->regions, use_of(key)->count++;
    region->key = key;
    allow_quick_opens(region);
}

static void move_to_key(struct region HIDDEN *region, int key) {
    /* The pages change before any opener can see the key. */
    region->quick_key = 0;
    if (give_pages_key(region, key))
        fatal("cannot open or close a vault: pkey_mprotect failed; raise the memory limits, or allow that system call");
    set_key(region, key);
}

static int unused_key(void) {
    for (int key = 1; key < KEY_COUNT; key++)
        if ((summary()->region_keys & key_bits(key)) && !use_of(key)->count)
            return key;
    return 0;
}

static bool is_held(region_id id, bool by_suspended_rights) {
    return !id || is_open_in_another_thread(id) || (by_suspended_rights && is_suspended_anywhere(id));
}

/* Keeps other threads from opening it, if none has. */
static bool stop_quick_opens(struct region HIDDEN *region, bool minds_suspended_rights) {
    if (is_held(region->id, minds_suspended_rights))
        return false;
    __atomic_store_n(&region->quick_key, 0, __ATOMIC_SEQ_CST);
    if (meet_other_threads() && !is_held(__atomic_load_n(&region->id, __ATOMIC_SEQ_CST), minds_suspended_rights))
        return true;
    allow_quick_opens(region);
    return false;
}

static int key_of_victim(bool minds_suspended_rights) {
    for (int tries = 0; tries < KEY_COUNT; tries++) {
        int key = (int)(++tables()->next_victim % KEY_COUNT);
        if (use_of(key)->count != 1)
            continue;
        struct region HIDDEN *owner = &tables()->regions[use_of(key)->slots];
        if (!has_right(current_thread(), owner->id) && stop_quick_opens(owner, minds_suspended_rights)) {
            move_to_key(owner, 0);
            return key;
        }
    }
    return 0;
}

static void open_here(int key) {
    write_pkru(read_pkru() & ~key_bits(key));
}

/* Whether the key is now this thread's alone, and pinned. */
static bool pin(struct region HIDDEN *own) {
    struct region_key HIDDEN *use = use_of(own->key);
    if (use->sharer)
        return use->sharer == thread_identity() && (use->count > 1 || !is_held(own->id, false));
    if (!stop_quick_opens(own, false))
        return false;
    use->sharer = thread_identity();
    /* A thread that has just started another may not have reopened it yet. */
    open_here(own->key);
    return true;
}

static int key_to_share(void) {
    const struct thread_block HIDDEN *thread = current_thread();
    int key = 0;
    for (size_t index = thread == NO_THREAD ? 0 : thread->rights.used; index-- > 0;) {
        region_id id = right_region(thread->rights.open[index]);
        struct region HIDDEN *own = region_slot(id);
        if (region_is_live(id) && own->key && pin(own) && use_of(own->key)->count > use_of(key)->count)
            key = own->key;
    }
    return key;
}

/* The sharer has both keys open throughout, and no other thread has either. */
static bool trade_for_pinned_key(struct region HIDDEN *region) {
    int shared = region->key;
    uintptr_t sharer = use_of(shared)->sharer;
    for (int key = 1; key < KEY_COUNT; key++) {
        if (use_of(key)->count != 1 || use_of(key)->sharer != sharer)
            continue;
        struct region HIDDEN *other = &tables()->regions[use_of(key)->slots];
        if (other->id && is_open_only_in(sharer, other->id) && !is_suspended_anywhere(other->id)) {
            move_to_key(region, key);
            move_to_key(other, shared);
            return true;
        }
    }
    return false;
}

/* Returns the key, or a negative errno. */
static int grow_pool(void) {
    int key = allocate_free_key();
    if (key > 0)
        summary()->region_keys |= key_bits(key);
    return key;
}

static void shrink_pool(int key) {
    summary()->region_keys &= ~key_bits(key);
    KERNEL_CALL(SYS_pkey_free, key);
}

static void wait_for_a_close(void) {
    KERNEL_CALL(SYS_clock_nanosleep, CLOCK_REALTIME, 0, &(struct timespec){.tv_nsec = WAIT_NS});
}

int take_back_borrowed_key(bool may_wait) {
    int key = -ENOSPC;
    for (int waits = 0; key < 0 && borrowed_keys() && waits < (may_wait ? MOST_WAITS : 1); waits++) {
        if (waits)
            wait_for_a_close();
        lock_word(&tables()->key_lock);
        int idle = unused_key() ?: key_of_victim(true);
        if (idle) {
            shrink_pool(idle);
            key = allocate_free_key();
        }
        unlock_word(&tables()->key_lock);
    }
    return key;
}

static void close_here(int key) {
    write_pkru(read_pkru() | (key_bits(key) & ACCESS_DISABLED_BITS));
}

/* Negative if there is none. */
static int key_for(const struct region HIDDEN *region, bool minds_suspended_rights) {
    /* A handler's return opens only the keys that it interrupted, so a region goes back to sharing one of those. */
    int key = region->id && is_suspended_anywhere(region->id) ? key_to_share() : 0;
    return key ?: unused_key() ?: key_of_victim(minds_suspended_rights) ?: key_to_share() ?: grow_pool();
}

static bool is_on_anothers_shared_key(const struct region HIDDEN *region) {
    return use_of(region->key)->count > 1 && use_of(region->key)->sharer != thread_identity();
}

static bool try_to_open(struct region HIDDEN *region, bool minds_suspended_rights) {
    int key = region->key ?: key_for(region, minds_suspended_rights);
    if (key < 0)
        return false;
    if (!region->key)
        move_to_key(region, key);
    else if (is_on_anothers_shared_key(region) && !trade_for_pinned_key(region))
        return false;
    open_here(region->key);
    return true;
}

/* Rights that a handler has suspended keep their keys, but not for ever: it may have been left by longjmp. */
static __attribute__((noinline)) int open_slowly(struct region HIDDEN *region) {
    HIDDEN_WRITING;
    for (int waits = 0; waits < MOST_WAITS; waits++) {
        uint64_t mask = block_all_signals();
        lock_word(&tables()->key_lock);
        bool is_open = try_to_open(region, waits < MOST_WAITS / 2);
        unlock_word(&tables()->key_lock);
        restore_signals(mask);
        if (is_open)
            return 0;
        /* Destroying it cannot wait or fail. The pages are open to all only while they are zeroed. */
        if (!region->id)
            return error_of(KERNEL_CALL(SYS_mprotect, region->start, region->size, PROT_READ | PROT_WRITE));
        wait_for_a_close();
    }
    return EAGAIN;
}

static __attribute__((noinline)) void close_slowly(struct region HIDDEN *region) {
    HIDDEN_WRITING;
    uint64_t mask = block_all_signals();
    lock_word(&tables()->key_lock);
    int key = region->key;
    if (key && use_of(key)->count == 1) {
        close_here(key);
        if (use_of(key)->sharer == thread_identity())
            use_of(key)->sharer = 0;
        allow_quick_opens(region);
    } else if (key && use_of(key)->sharer == thread_identity()) {
        move_to_key(region, 0);
    }
    unlock_word(&tables()->key_lock);
    restore_signals(mask);
}

static int open_region(struct region HIDDEN *region) {
    int key = __atomic_load_n(&region->quick_key, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!key))
        return open_slowly(region);
    open_here(key);
    return 0;
}

static void close_region(struct region HIDDEN *region) {
    int key = __atomic_load_n(&region->quick_key, __ATOMIC_ACQUIRE);
    if (UNLIKELY(!key))
        close_slowly(region);
    else
        close_here(key);
}

static int claim(struct region HIDDEN *region, bool stops_reads) {
    (void)stops_reads;
    lock_word(&tables()->key_lock);
    int pool = count_keys(summary()->region_keys);
    bool may_grow = !pool || (pool <= (int)tables()->keyed_regions && may_take_key(KEYS_FOR_REGIONS));
    int key = may_grow ? grow_pool() : 0;
    int error = pool || key > 0 ? 0 : key == -ENOSPC ? ENOSPC : ENOTSUP;
    if (!error) {
        tables()->keyed_regions++;
        set_key(region, unused_key());
    }
    unlock_word(&tables()->key_lock);
    return error;
}

static void release(struct region HIDDEN *region) {
    lock_word(&tables()->key_lock);
    set_key(region, 0);
    if (count_keys(summary()->region_keys) > (int)--tables()->keyed_regions)
        shrink_pool(unused_key());
    unlock_word(&tables()->key_lock);
}

void leave_lost_threads_key(struct region HIDDEN *region) {
    if (is_on_anothers_shared_key(region)) {
        move_to_key(region, 0);
    } else if (region->key && use_of(region->key)->sharer != thread_identity()) {
        use_of(region->key)->sharer = 0;
        allow_quick_opens(region);
    }
}

const struct mechanism pkey_mechanism = {.obstacle = pkey_obstacle,
                                         .claim = claim,
                                         .release = release,
                                         .protect = protect,
                                         .open = open_region,
                                         .close = close_region,
                                         .is_inherited = true};
