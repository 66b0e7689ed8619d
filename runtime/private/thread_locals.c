#include "private/thread_locals.h"

#include <string.h>

#include "base/fatal.h"
#include "private/entries.h"
#include "private/violations.h"

static struct pattern {
    const void *image;
    size_t size;
    size_t alignment;
    bool is_private;
} patterns[THREAD_LOCAL_LIMIT];
static size_t pattern_count;

/* The loader's lock keeps two threads from being here at once. */
uintptr_t add_thread_local(bool is_private, const void *image, size_t size, size_t alignment) {
    if (pattern_count == THREAD_LOCAL_LIMIT)
        fatal("-fbailey-private allows " AS_TEXT(THREAD_LOCAL_LIMIT) " thread-local variables");
    patterns[pattern_count] = (struct pattern){image, size, alignment, is_private};
    return __atomic_add_fetch(&pattern_count, 1, __ATOMIC_RELEASE);
}

void make_thread_locals(struct thread *thread) {
    while (thread->local_count < __atomic_load_n(&pattern_count, __ATOMIC_ACQUIRE)) {
        const struct pattern *pattern = &patterns[thread->local_count];
        void *block = private_allocate(pattern->is_private, pattern->size, pattern->alignment);
        if (!block)
            fatal("no room for a thread-local variable: -fbailey-private allows 4 GiB of memory in all");
        if (pattern->image)
            memcpy(block, pattern->image, pattern->size);
        thread->locals[thread->local_count++] = block;
    }
}

void discard_thread_locals(struct thread *thread) {
    while (thread->local_count)
        heap_release(thread->locals[--thread->local_count]);
}

static __attribute__((noinline)) void *catch_up(uintptr_t index, uintptr_t caller) {
    struct thread *thread = current_thread();
    uint64_t mask = block_all_signals();
    make_thread_locals(thread);
    restore_signals(mask);
    if (index >= thread->local_count)
        private_violation("use of a thread-local variable that does not exist", caller);
    return thread->locals[index];
}

PRIVATE_ENTRY(__bailey_private_thread_local, BAILEY_TAKES_INTEGERS(1) | RETURNS_PUBLIC_WORD)
void *find_thread_local(uintptr_t number) {
    const struct thread *thread = this_thread;
    return LIKELY(thread && number - 1 < thread->local_count) ? thread->locals[number - 1]
                                                              : catch_up(number - 1, CALLER);
}
