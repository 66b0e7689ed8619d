#include "records/slots/failures.h"

#include "base/modules.h"
#include "records/shared_memory.h"

#define BUCKET_SHIFT 11
#define WAYS 8

static uint64_t failures[1 << BUCKET_SHIFT][WAYS];
static bool has_failures;

static uint64_t mixed(uint64_t hash, uint64_t word) {
    return __builtin_rotateleft64((hash ^ word) * HASH_MULTIPLIER, 32);
}

uint64_t hash_of_search(enum search search, const char *site, uintptr_t value, uintptr_t slot, bool has_record) {
    /* Each variable has its own writers. Other slots differ only in whether their memory is shared. */
    struct module module;
    uintptr_t place = !slot || module_containing(slot, &module) ? slot : is_shared_memory(slot);
    return mixed(mixed(mixed(mixed(search, (uintptr_t)site), value), place), has_record) ?: 1;
}

static uint64_t *bucket_of(uint64_t key) {
    return failures[(key * HASH_MULTIPLIER) >> (64 - BUCKET_SHIFT)];
}

bool has_failed_before(uint64_t key) {
    for (size_t way = 0; key && way < WAYS; way++)
        if (__atomic_load_n(&bucket_of(key)[way], __ATOMIC_RELAXED) == key)
            return true;
    return false;
}

void note_failure(uint64_t key) {
    if (!key)
        return;
    uint64_t *bucket = bucket_of(key);
    size_t way = 0;
    while (way < WAYS && __atomic_load_n(&bucket[way], __ATOMIC_RELAXED))
        way++;
    HIDDEN_WRITING;
    __atomic_store_n(&has_failures, true, __ATOMIC_RELAXED);
    __atomic_store_n(&bucket[way < WAYS ? way : key % WAYS], key, __ATOMIC_RELAXED);
}

void forget_failures(void) {
    if (!__atomic_load_n(&has_failures, __ATOMIC_RELAXED))
        return;
    HIDDEN_WRITING;
    __atomic_store_n(&has_failures, false, __ATOMIC_RELAXED);
    for (size_t bucket = 0; bucket < 1 << BUCKET_SHIFT; bucket++)
        for (size_t way = 0; way < WAYS; way++)
            __atomic_store_n(&failures[bucket][way], 0, __ATOMIC_RELAXED);
}
