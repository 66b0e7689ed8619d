/* Keeps records in step with the heap. Hardened code calls the __bailey_ functions with the function that its source
 * named, which works whatever the search order. Foreign code reaches us by interposition, where we come first. */
#include <errno.h>
#include <stdlib.h>

#include "domain/allocation.h"
#include "integrity/records.h"
#include "interpose/allocators.h"

/* glibc's chunk header has been the same for decades, and reading it saves a call on every free. */
static inline size_t size_of_block(const struct allocator *allocator, void *block) {
    const size_t is_mapped = 2;
    if (UNLIKELY(!allocator->is_glibc))
        return allocator->block_size(block);
    size_t header = ((const size_t *)block)[-1];
    return align_down(header, WORD_BYTES) - (header & is_mapped ? 2 * WORD_BYTES : WORD_BYTES);
}

static __attribute__((noinline)) void forget_and_release(const struct allocator *allocator, void *block) {
    if (allocator->block_size)
        records_forget((uintptr_t)block, size_of_block(allocator, block));
    allocator->release(block);
}

static inline void release(const struct allocator *allocator, void *block) {
    if (!block || (allocator->is_glibc && certainly_no_records((uintptr_t)block, size_of_block(allocator, block))))
        allocator->release(block);
    else
        forget_and_release(allocator, block);
}

/* Without the old size, only a record whose value arrived in the new block is known to belong to it. */
static void *reallocate_blindly(void *(*reallocate)(void *, size_t), void *block, size_t size) {
    uintptr_t old = (uintptr_t)block;
    void *moved = reallocate(block, size);
    if (!old || !moved || (uintptr_t)moved == old || !records_present(old, size))
        return moved;
    for (size_t offset = 0; offset + WORD_BYTES <= size; offset++) {
        uintptr_t record = record_get(old + offset);
        uintptr_t slot = (uintptr_t)moved + offset;
        if (record && (record == load_word(slot) || record_is_relaxed(record)))
            record_set(slot, record);
    }
    return moved;
}

/* A block with records is moved here, and not by realloc, which would hand the old block to another thread before its
 * records had followed. Growing by half keeps a run of small steps linear, as growing in place did. */
static void *move_block(const struct allocator *allocator, void *block, size_t old_size, size_t size) {
    size_t roomy = old_size + (old_size / 2);
    void *moved = size > old_size && size < roomy ? allocator->allocate(roomy) : NULL;
    if (!moved)
        moved = allocator->allocate(size);
    if (!moved)
        return size <= old_size ? block : NULL;
    copy_with_records((uintptr_t)moved, (uintptr_t)block, smaller(old_size, size), true);
    release(allocator, block);
    return moved;
}

static void *reallocate(const struct allocator *allocator, void *block, size_t size) {
    if (!allocator->block_size)
        return reallocate_blindly(allocator->reallocate, block, size);
    size_t old_size = block ? size_of_block(allocator, block) : 0;
    if (LIKELY(!block || certainly_no_records((uintptr_t)block, old_size) || !records_live((uintptr_t)block, old_size)))
        return allocator->reallocate(block, size);
    if (!size) {
        records_forget((uintptr_t)block, old_size);
        return allocator->reallocate(block, size);
    }
    if (size <= old_size && size > old_size / 2)
        return block;
    return move_block(allocator, block, old_size, size);
}

static __attribute__((noinline)) void free_slowly(void *block) {
    hidden_enter();
    if (concerns_domain(block))
        domain_free(block, CALLER);
    else if (allocators_known())
        release(&next_allocator, block);
}

/* Every call here is a tail call, so that the usual free saves no registers. The header, with its flags, is a little
 * more than the block's size. */
static void own_free(void *block) {
    if (LIKELY(block && !may_concern_domain(block) && __atomic_load_n(&next_allocator.is_glibc, __ATOMIC_ACQUIRE) &&
               no_records_nearby((uintptr_t)block, ((const size_t *)block)[-1])))
        next_allocator.release(block);
    else
        free_slowly(block);
}

static void *own_realloc(void *block, size_t size) {
    hidden_enter();
    if (concerns_domain(block))
        return domain_reallocate(block, size, CALLER);
    return allocators_known() ? reallocate(&next_allocator, block, size) : NULL;
}

#ifdef BAILEY_STATIC
EXPORT __attribute__((weak, alias("own_free"))) void __wrap_free(void *block);
EXPORT __attribute__((weak, alias("own_realloc"))) void *__wrap_realloc(void *block, size_t size);
#else
EXPORT __attribute__((alias("own_free"))) void free(void *);
EXPORT __attribute__((alias("own_realloc"))) void *realloc(void *, size_t);
#endif

static __attribute__((noinline)) void free_with_another(void *block, void (*named)(void *)) {
    hidden_enter();
    if (allocators_known() && named == first_allocator.release)
        release(&first_allocator, block);
    else
        named(block);
}

EXPORT void __bailey_free(void *block, void (*named)(void *)) {
    if (LIKELY(named == own_free))
        own_free(block);
    else
        free_with_another(block, named);
}

EXPORT void *__bailey_realloc(void *block, size_t size, void *(*named)(void *, size_t)) {
    if (LIKELY(named == own_realloc))
        return own_realloc(block, size);
    hidden_enter();
    if (allocators_known() && named == first_allocator.reallocate)
        return reallocate(&first_allocator, block, size);
    return reallocate_blindly(named, block, size);
}

EXPORT void *__bailey_reallocarray(void *block, size_t count, size_t size, void *(*named)(void *, size_t)) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return __bailey_realloc(block, total, named);
}
