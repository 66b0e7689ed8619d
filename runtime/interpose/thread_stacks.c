#include "interpose/thread_stacks.h"

#include "process/thread_exit.h"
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
ASSERT_FITS(HIDDEN_STARTING_THREADS, STARTING_LIMIT * sizeof(struct starting_thread), HIDDEN_KNOWN_TO_MONITOR);

static struct starting_thread HIDDEN *starting(size_t index) {
    return HIDDEN_AT(struct starting_thread, HIDDEN_STARTING_THREADS) + (index % STARTING_LIMIT);
}

/* The lowest address of the thread's stack that is certainly its own, or 0. */
static _Thread_local uintptr_t stack_bottom __attribute__((tls_model("initial-exec")));

void release_stack_of_thread(void) {
    uintptr_t in_use = align_down((uintptr_t)__builtin_frame_address(0), PAGE_BYTES) - PAGE_BYTES;
    if (stack_bottom && in_use > stack_bottom && !is_in_domain())
        release_with_mirror(stack_bottom, in_use - stack_bottom);
    stack_bottom = 0;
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
    if (top - (uintptr_t)__builtin_frame_address(0) < size && size > margin) {
        stack_bottom = align_up(top + margin - size, PAGE_BYTES);
        clean_up_at_thread_exit();
    }
    return start;
}

/* A jump, so that a backtrace shows nothing of ours. */
static void *start_watched(void *index) {
    struct thread_start start = begin((size_t)index);
    __attribute__((musttail)) return start.run(start.argument);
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
    if (!size || watch_thread_exits() != 0 || !watches_thread_exits())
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
