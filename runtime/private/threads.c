#include "private/threads.h"

#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "private/entries.h"
#include "private/handles.h"
#include "private/jumps.h"
#include "private/thread_locals.h"

/* All threads' stacks share 4 GiB with the heaps, so only the first few are as large as libc's. */
#define ROOMY_THREADS 32
#define ROOMY_STACK_BYTES ((size_t)8 << 20)
#define THREAD_STACK_BYTES ((size_t)2 << 20)
#define LARGEST_MAIN_STACK ((size_t)128 << 20)
#define GUARD_BYTES ((size_t)256 << 10)

_Thread_local struct thread *this_thread;
_Thread_local struct bailey_private_thread __bailey_private_thread;

static pthread_key_t exit_key;
static unsigned thread_count;

void discard_thread(struct thread *thread) {
    for (int is_private = 0; is_private < 2; is_private++)
        if (thread->stacks[is_private].start)
            private_unmap((void *)thread->stacks[is_private].start, thread->stacks[is_private].size);
    discard_jumps(thread);
    __atomic_sub_fetch(&thread_count, 1, __ATOMIC_RELAXED);
    KERNEL_CALL(SYS_munmap, thread, sizeof *thread);
}

struct thread *make_thread(size_t stack_bytes) {
    long memory =
        KERNEL_CALL(SYS_mmap, 0, sizeof(struct thread), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0)
        return NULL;
    struct thread *thread = (struct thread *)memory;
    bool is_roomy = __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED) <= ROOMY_THREADS;
    stack_bytes = stack_bytes ?: is_roomy ? ROOMY_STACK_BYTES : THREAD_STACK_BYTES;
    size_t size = align_up(smaller(stack_bytes, BAILEY_REGION_BYTES), PAGE_BYTES) + GUARD_BYTES;
    for (int is_private = 0; is_private < 2; is_private++) {
        char *stack = private_map(is_private, size);
        if (!stack) {
            discard_thread(thread);
            return NULL;
        }
        KERNEL_CALL(SYS_mprotect, stack, GUARD_BYTES, PROT_NONE);
        thread->stacks[is_private] = (struct bailey_extent){stack, size};
    }
    thread->public = (struct public_thread *)(thread->stacks[IS_PUBLIC].start + size) - 1;
    return thread;
}

void adopt_thread(struct thread *thread) {
    thread->libc_error = &errno;
    thread->id = gettid();
    this_thread = thread;
    __bailey_private_thread = (struct bailey_private_thread){
        (char *)align_down((uintptr_t)thread->public, 16),
        (char *)thread->stacks[IS_PRIVATE].start + thread->stacks[IS_PRIVATE].size,
    };
    make_thread_locals(thread);
    pthread_setspecific(exit_key, thread);
}

/* Other keys' destructors may run untrusted code, so this one waits for the last round. */
static void end_thread(void *state) {
    struct thread *thread = state;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(exit_key, thread);
        return;
    }
    uint64_t mask = block_all_signals();
    remove_handle(RUNNING_THREAD, (void *)pthread_self());
    for (size_t index = 0; index < BRIEF_TEXTS; index++)
        heap_release(thread->brief_texts[index].text);
    discard_thread_locals(thread);
    heap_return_spares();
    this_thread = NULL;
    __bailey_private_thread = (struct bailey_private_thread){0};
    discard_thread(thread);
    restore_signals(mask);
}

void prepare_threads(void) {
    if (pthread_key_create(&exit_key, end_thread) != 0)
        fatal("-fbailey-private needs one key for thread-specific data, and none is left");
}

static size_t main_stack_bytes(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    return smaller(limit.rlim_cur, LARGEST_MAIN_STACK);
}

void start_thread(void) {
    int saved_errno = errno;
    uint64_t mask = block_all_signals();
    private_start();
    if (!this_thread) {
        struct thread *thread = make_thread(gettid() == getpid() ? main_stack_bytes() : 0);
        if (!thread)
            fatal("no room for a thread's data stacks: -fbailey-private allows 4 GiB of memory in all");
        adopt_thread(thread);
    }
    restore_signals(mask);
    errno = saved_errno;
}

PRIVATE_ENTRY(__bailey_private_thread_start, BAILEY_HIDES_ALL) void start_for_untrusted_code(void) {
    current_thread();
}
