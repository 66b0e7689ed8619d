#include "interpose/thread_stacks.h"

#include "records/mirror.h"
#include "records/ranges.h"

#define STARTING_LIMIT 8192
/* The thread pointer is at the top of the stack's memory, under only the thread's control block, which is smaller. */
#define ABOVE_THREAD_POINTER (4 * PAGE_BYTES)

/* Kept in hidden memory, since it is a function pointer. Free while the size is 0. */
struct starting_thread {
    size_t stack_size;
    struct thread_start start;
};
ASSERT_FITS(HIDDEN_STARTING_THREADS, STARTING_LIMIT * sizeof(struct starting_thread), HIDDEN_SHARED_RANGES);

static struct starting_thread HIDDEN *starting(size_t index) {
    return HIDDEN_AT(struct starting_thread, HIDDEN_STARTING_THREADS) + (index % STARTING_LIMIT);
}

static void release_stack(void *bottom) {
    hidden_enter();
    uintptr_t in_use = align_down((uintptr_t)__builtin_frame_address(0), PAGE_BYTES) - PAGE_BYTES;
    if (in_use <= (uintptr_t)bottom || is_in_domain())
        return;
    release_with_mirror((uintptr_t)bottom, in_use - (uintptr_t)bottom);
}

static size_t free_place(size_t index) {
    HIDDEN_WRITING;
    return __atomic_exchange_n(&starting(index)->stack_size, 0, __ATOMIC_ACQ_REL);
}

static __attribute__((noinline)) struct thread_start begin(size_t index) {
    hidden_enter();
    struct thread_start start = {starting(index)->start.run, starting(index)->start.argument};
    size_t size = free_place(index);
    uintptr_t top = (uintptr_t)__builtin_thread_pointer();
    /* Storage that is aligned to pages may leave any amount of padding above. */
    size_t margin = top % PAGE_BYTES ? ABOVE_THREAD_POINTER : size / 2;
    if (top - (uintptr_t)__builtin_frame_address(0) < size && size > margin)
        pthread_setspecific(hidden_state()->thread_exit_key - 1, (void *)align_up(top + margin - size, PAGE_BYTES));
    return start;
}

/* A jump, so that a backtrace shows nothing of ours. */
static void *start_watched(void *index) {
    struct thread_start start = begin((size_t)index);
    __attribute__((musttail)) return start.run(start.argument);
}

/* Only one copy of the runtime watches threads, since after dlmopen another's libc would have keys of its own. */
static bool has_exit_key(void) {
    HIDDEN_WRITING;
    pthread_key_t key = 0;
    uintptr_t nobody = 0;
    if (__atomic_compare_exchange_n(&hidden_state()->thread_watcher, &nobody, (uintptr_t)release_stack, false,
                                    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST) &&
        pthread_key_create(&key, release_stack) == 0)
        hidden_state()->thread_exit_key = key + 1;
    return hidden_state()->thread_watcher == (uintptr_t)release_stack && hidden_state()->thread_exit_key;
}

/* Fresh attributes give the default, and own nothing that needs destroying. */
static size_t stack_size_of(const pthread_attr_t *attributes) {
    pthread_attr_t defaults;
    size_t size = 0;
    if (attributes || pthread_attr_init(&defaults) == 0)
        pthread_attr_getstacksize(attributes ?: &defaults, &size);
    return size;
}

struct thread_start watch_stack(struct thread_start start, const pthread_attr_t *attributes) {
    size_t size = stack_size_of(attributes);
    if (!size || !has_exit_key())
        return start;
    HIDDEN_WRITING;
    for (size_t index = 0; index < STARTING_LIMIT; index++) {
        size_t unused = 0;
        if (starting(index)->stack_size || !__atomic_compare_exchange_n(&starting(index)->stack_size, &unused, size,
                                                                        false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED))
            continue;
        starting(index)->start.run = start.run;
        starting(index)->start.argument = start.argument;
        return (struct thread_start){start_watched, (void *)index};
    }
    return start;
}

void cancel_start(struct thread_start watched) {
    if (watched.run == start_watched)
        free_place((size_t)watched.argument);
}
