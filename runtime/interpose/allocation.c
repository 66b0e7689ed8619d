/* Keeps records in step with the heap. Hardened code calls the __bailey_ functions with the function that its source
 * named, which works whatever the search order. Foreign code reaches us by interposition, where we come first. */
#include <errno.h>
#include <stdlib.h>
#include <sys/single_threaded.h>

#include "abi/private_services.h"
#include "domain/allocation.h"
#include "interpose/allocators.h"
#include "interpose/holding.h"
#include "interpose/movers.h"
#include "records/locking.h"
#include "records/mirror.h"
#include "records/slots/first_stages.h"

/* For a block that is a mapping of its own, as munmap does. It ends with a page, and libc's starts just after one. */
static void drop_locked_copies(uintptr_t block, size_t size) {
    uintptr_t start = align_down(block, PAGE_BYTES);
    if (!locks_by_page() || !size || (block + size) % PAGE_BYTES || block - start > MALLOC_ALIGNMENT)
        return;
    release_with_mirror(start, block + size - start);
    unlock_copies(start, block + size - start);
}

static __attribute__((noinline)) void forget_and_release(const struct allocator *allocator, void *block, size_t size) {
    if (UNLIKELY(is_stack_going_for_good((uintptr_t)block, size)))
        release_with_mirror((uintptr_t)block, size);
    else if (size && size <= SHORT_RANGE)
        forget_in_stages((uintptr_t)block, size);
    else if (size && !certainly_no_records((uintptr_t)block, size))
        records_forget((uintptr_t)block, size);
    drop_locked_copies((uintptr_t)block, size);
    allocator->release(block);
}

void __bailey_watch_frees(free_watcher *watcher) {
    hidden_enter();
    HIDDEN_WRITING;
    hidden_state()->free_watcher = (uintptr_t)watcher;
    if (hidden_fixed()->is_basic)
        hidden_fixed()->is_basic = false;
}

static inline unsigned tell_watcher(const void *block, unsigned undone) {
    free_watcher *watcher = (free_watcher *)hidden_state()->free_watcher;
    return UNLIKELY(watcher) && block ? watcher(block, undone) : 0;
}

static inline void release(const struct allocator *allocator, void *block) {
    tell_watcher(block, 0);
    forget_and_release(allocator, block, block && allocator->block_size ? allocator->block_size(block) : 0);
}

/* Without the old size, only a record whose value arrived in the new block is known to belong to it. */
static void *follow_blindly(void *moved, uintptr_t old, size_t size) {
    if (!old || !moved || (uintptr_t)moved == old || !records_present(old, size))
        return moved;
    FOR_EACH_RECORDED_SLOT(old, old + size, slot) {
        size_t offset = slot - old;
        uintptr_t value = size - offset >= WORD_BYTES ? record_get(slot) : 0;
        if (value && (value == load_word((uintptr_t)moved + offset) || record_is_relaxed(value)))
            record_set((uintptr_t)moved + offset, value);
    }
    return moved;
}

static __attribute__((noinline)) void *reallocate_blindly(void *(*function)(void *, size_t), void *block, size_t size) {
    CHUNKS_PINNED(block, size);
    uintptr_t old = (uintptr_t)block;
    return follow_blindly(function(block, size), old, size);
}

/* Correct only if no other thread can touch the old block's records before they have followed. */
static void *resize_then_follow(const struct allocator *allocator, void *block, size_t old_size, size_t size) {
    uintptr_t old = (uintptr_t)block;
    struct pin pin = pin_chunks(old, old_size);
    void *resized = allocator->reallocate(block, size);
    /* One switch of the key serves all the rest. */
    HIDDEN_WRITING;
    uintptr_t start = (uintptr_t)resized;
    size_t kept = smaller(old_size, size);
    if (start == old) {
        records_forget(old + kept, old_size - kept);
    } else if (resized) {
        records_catch_up(start, old, kept);
        records_forget(old, old_size);
        drop_locked_copies(old, old_size);
    }
    unpin_chunks(&pin);
    return resized;
}

/* realloc may give the old block to another thread, or unmap it, before it returns. */
static void *resize_with_records_held(const struct allocator *allocator, void *block, size_t old_size, size_t size) {
    struct held_records held;
    if (!hold_records(&held, (uintptr_t)block, old_size)) {
        errno = ENOMEM;
        return size <= old_size ? block : NULL;
    }
    records_forget((uintptr_t)block, old_size);
    drop_locked_copies((uintptr_t)block, old_size);
    void *resized = allocator->reallocate(block, size);
    put_back_records(&held, (uintptr_t)(resized ?: block), resized ? size : old_size);
    drop_held_records(&held);
    return resized;
}

/* Resizes a block that has records. Holding many of them (holding.h) at each of a run of small resizes would take
 * quadratic time, so most small resizes hold none. */
static __attribute__((noinline)) void *resize(const struct allocator *allocator, void *block, size_t old_size,
                                              size_t size) {
    if (allocator->is_libc && __libc_single_threaded)
        return resize_then_follow(allocator, block, old_size, size);
    size_t step = old_size / 8;
    if (size + step < old_size || size > old_size + step || !has_many_records((uintptr_t)block, old_size))
        return resize_with_records_held(allocator, block, old_size, size);
    /* Other allocators round a large block up by themselves. libc is asked to, so the next steps fit too. */
    if (size <= old_size)
        return __libc_single_threaded ? resize_then_follow(allocator, block, old_size, size) : block;
    int saved_errno = errno;
    void *roomy = allocator->is_libc ? resize_with_records_held(allocator, block, old_size, old_size + step) : NULL;
    errno = saved_errno;
    return roomy ?: resize_with_records_held(allocator, block, old_size, size);
}

static void *reallocate_with_records(const struct allocator *allocator, void *block, size_t size) {
    uintptr_t old = (uintptr_t)block;
    if (UNLIKELY(!allocator->block_size))
        return reallocate_blindly(allocator->reallocate, block, size);
    size_t old_size = allocator->block_size(block);
    if (LIKELY(certainly_no_records(old, old_size) || !records_live(old, old_size)))
        return allocator->reallocate(block, size);
    if (size)
        return resize(allocator, block, old_size, size);
    records_forget(old, old_size);
    return allocator->reallocate(block, size);
}

static void *reallocate(const struct allocator *allocator, void *block, size_t size) {
    if (!block)
        return allocator->reallocate(block, size);
    unsigned ended = tell_watcher(block, 0);
    if (LIKELY(!ended))
        return reallocate_with_records(allocator, block, size);
    void *resized = reallocate_with_records(allocator, block, size);
    if (resized == block || (!resized && size))
        tell_watcher(block, ended);
    return resized;
}

enum caller_kind { ANY_CALLER, HARDENED_CALLER };

static inline void enter_from(enum caller_kind kind) {
    if (kind == HARDENED_CALLER)
        hidden_enter_from_hardened();
    else
        hidden_enter();
}

static __attribute__((noinline)) void free_in_general(void *block, uintptr_t caller, enum caller_kind kind) {
    if (has_domains() && domain_free_quickly(block))
        return;
    enter_from(kind);
    if (concerns_domain(block))
        domain_free(block, caller);
    else if (allocators_known())
        release(&next_allocator, block);
}

static inline __attribute__((always_inline)) void free_with_next(void *block, uintptr_t caller, enum caller_kind kind) {
    if (UNLIKELY(!hidden_fixed()->is_basic || !next_allocator.block_size || !next_allocator.release)) {
        free_in_general(block, caller, kind);
        return;
    }
    size_t size = block ? next_allocator.block_size(block) : 0;
    if (LIKELY(records_forget_quickly((uintptr_t)block, size)))
        next_allocator.release(block);
    else
        forget_and_release(&next_allocator, block, size);
}

KEEPER(void, next, free, void *block) {
    free_with_next(block, CALLER, ANY_CALLER);
}
EXPORT_KEEPER(free);

static __attribute__((noinline)) void *reallocate_in_general(void *block, size_t size, uintptr_t caller,
                                                             enum caller_kind kind) {
    enter_from(kind);
    if (concerns_domain(block))
        return domain_reallocate(block, size, caller);
    return allocators_known() ? reallocate(&next_allocator, block, size) : NULL;
}

static inline __attribute__((always_inline)) void *reallocate_with_next(void *block, size_t size, uintptr_t caller,
                                                                        enum caller_kind kind) {
    if (!block && LIKELY(!has_domains() && next_allocator.reallocate))
        return next_allocator.reallocate(block, size);
    return reallocate_in_general(block, size, caller, kind);
}

KEEPER(void *, next, realloc, void *block, size_t size) {
    return reallocate_with_next(block, size, CALLER, ANY_CALLER);
}
EXPORT_KEEPER(realloc);

static __attribute__((noinline)) void free_with_another(void *block, void (*named)(void *)) {
    hidden_enter();
    if (allocators_known() && named == first_allocator.release)
        release(&first_allocator, block);
    else if (named == libc_allocator.release)
        release(&libc_allocator, block);
    else
        named(block);
}

static inline __attribute__((always_inline)) void free_with(void *block, void (*named)(void *), uintptr_t caller,
                                                            enum caller_kind kind) {
    if (LIKELY(named == keeping_next_free))
        free_with_next(block, caller, kind);
    else
        free_with_another(block, named);
}

EXPORT void __bailey_free(void *block, void (*named)(void *)) {
    free_with(block, named, CALLER, HARDENED_CALLER);
}

static __attribute__((noinline)) void *reallocate_with_another(void *block, size_t size,
                                                               void *(*named)(void *, size_t)) {
    hidden_enter();
    if (allocators_known() && named == first_allocator.reallocate)
        return reallocate(&first_allocator, block, size);
    if (named == libc_allocator.reallocate)
        return reallocate(&libc_allocator, block, size);
    return reallocate_blindly(named, block, size);
}

static inline __attribute__((always_inline)) void *
reallocate_with(void *block, size_t size, void *(*named)(void *, size_t), uintptr_t caller, enum caller_kind kind) {
    if (LIKELY(IS_OUR_MOVER(realloc, named)))
        return reallocate_with_next(block, size, caller, kind);
    return reallocate_with_another(block, size, named);
}

EXPORT void *__bailey_realloc(void *block, size_t size, void *(*named)(void *, size_t)) {
    return reallocate_with(block, size, named, CALLER, HARDENED_CALLER);
}

EXPORT void *__bailey_reallocarray(void *block, size_t count, size_t size, void *(*named)(void *, size_t)) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total)) {
        errno = ENOMEM;
        return NULL;
    }
    return reallocate_with(block, total, named, CALLER, ANY_CALLER);
}

/* A PLT slot that was rebound before its first call might have led to our interposer, which also serves domains. */
KEEPER(void, libc, free, void *block) {
    free_with(block, MOVER(free).libc == MOVER(free).next ? (void *)keeping_next_free : MOVER(free).libc, CALLER,
              ANY_CALLER);
}

KEEPER(void *, libc, realloc, void *block, size_t size) {
    void *named = MOVER(realloc).libc == MOVER(realloc).next ? (void *)keeping_next_realloc : MOVER(realloc).libc;
    return reallocate_with(block, size, named, CALLER, ANY_CALLER);
}

KEEPER(void *, first, realloc, void *block, size_t size) {
    return reallocate_with(block, size, MOVER(realloc).first, CALLER, ANY_CALLER);
}

/* libc's reallocarray calls the first realloc. */
KEEPER(void *, libc, reallocarray, void *block, size_t count, size_t size) {
    return __bailey_reallocarray(block, count, size, (void *)first_allocator.reallocate ?: MOVER(realloc).first);
}

KEEPER(void *, first, reallocarray, void *block, size_t count, size_t size) {
    hidden_enter();
    CHUNKS_PINNED(block, count * size);
    uintptr_t old = (uintptr_t)block;
    return follow_blindly(((__typeof__(&reallocarray))MOVER(reallocarray).first)(block, count, size), old,
                          count * size);
}
