#include "private/handles.h"

#include "abi/private_services.h"
#include "base/fatal.h"
#include "private/heap.h"

#define SLOT_BITS 17
#define SLOT_COUNT ((size_t)1 << SLOT_BITS)

static struct slot {
    uintptr_t key;
    void *attachment;
} slots[SLOT_COUNT];

/* No key is stored farther than this from its first choice. */
static size_t longest_probe;

static uintptr_t key_of(enum handle_kind kind, const void *handle) {
    return (uintptr_t)handle + (kind * USER_ADDRESS_LIMIT);
}

/* An address has the same slots whatever its kind. */
static struct slot *probe(uintptr_t key, size_t step) {
    return &slots[((((key % USER_ADDRESS_LIMIT) * HASH_MULTIPLIER) >> (64 - SLOT_BITS)) + step) % SLOT_COUNT];
}

static struct slot *find(enum handle_kind kind, const void *handle) {
    if ((uintptr_t)handle >= USER_ADDRESS_LIMIT)
        return NULL;
    uintptr_t key = key_of(kind, handle);
    for (size_t step = 0; step <= __atomic_load_n(&longest_probe, __ATOMIC_ACQUIRE); step++)
        if (__atomic_load_n(&probe(key, step)->key, __ATOMIC_ACQUIRE) == key)
            return probe(key, step);
    return NULL;
}

void add_handle(enum handle_kind kind, const void *handle) {
    if (find(kind, handle))
        return;
    uintptr_t key = key_of(kind, handle);
    for (size_t step = 0; step < SLOT_COUNT; step++) {
        uintptr_t vacant = 0;
        if (__atomic_compare_exchange_n(&probe(key, step)->key, &vacant, key, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_RELAXED)) {
            __atomic_fetch_max(&longest_probe, step, __ATOMIC_RELEASE);
            return;
        }
    }
    fatal("-fbailey-private allows 131072 streams, folders, threads and handles of trusted functions");
}

bool has_handle(enum handle_kind kind, const void *handle) {
    return find(kind, handle);
}

bool remove_handle(enum handle_kind kind, const void *handle) {
    struct slot *slot = find(kind, handle);
    if (!slot)
        return false;
    heap_release(__atomic_exchange_n(&slot->attachment, NULL, __ATOMIC_ACQ_REL));
    uintptr_t key = key_of(kind, handle);
    return __atomic_compare_exchange_n(&slot->key, &key, 0, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
}

/* Returns the kind of the handle that it removed, to be put back if the block is not freed. */
static unsigned follow_free(const void *block, unsigned undone) {
    if (undone) {
        add_handle(undone, block);
        return 0;
    }
    unsigned kind = 0;
    for (size_t step = 0; step <= __atomic_load_n(&longest_probe, __ATOMIC_ACQUIRE); step++) {
        uintptr_t key = __atomic_load_n(&probe((uintptr_t)block, step)->key, __ATOMIC_ACQUIRE);
        if (key % USER_ADDRESS_LIMIT == (uintptr_t)block) {
            kind = key / USER_ADDRESS_LIMIT;
            remove_handle(kind, block);
        }
    }
    return kind;
}

void add_trusted_handle(enum handle_kind kind, const void *handle) {
    static bool is_watching;
    if (!__atomic_load_n(&is_watching, __ATOMIC_ACQUIRE)) {
        __bailey_watch_frees(follow_free);
        __atomic_store_n(&is_watching, true, __ATOMIC_RELEASE);
    }
    add_handle(kind, handle);
}

void **handle_attachment(enum handle_kind kind, const void *handle) {
    struct slot *slot = find(kind, handle);
    return slot ? &slot->attachment : NULL;
}
