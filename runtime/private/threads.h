/* What each thread that runs untrusted code has: two data stacks, its own errno, and state that only the runtime sees.
 */
#pragma once

#include <errno.h>
#include <time.h>

#include "private/heap.h"

#define BRIEF_TEXTS 12
#define THREAD_LOCAL_LIMIT 4096

/* A call of a portal, for reports. */
struct visit {
    const char *portal;
    uintptr_t caller;
};

/* In the public region, so none of it is trusted. */
struct public_thread {
    int error;
    struct tm time;
};

struct thread {
    int *libc_error;
    struct public_thread *public;
    struct visit visit;       /* the portal call that is in progress */
    uintptr_t trusted_caller; /* of the latest trusted function */
    uintptr_t released_argument;
    int id;
    struct spares spares[2][SIZE_CLASSES];
    struct bailey_extent stacks[2]; /* with their guards */
    struct jump *jumps;
    size_t jump_count;
    uint64_t jumps_made;
    struct brief_text {
        const char *portal;
        char *text;
    } brief_texts[BRIEF_TEXTS];
    unsigned destructor_rounds;
    size_t local_count;
    void *locals[THREAD_LOCAL_LIMIT];
};

#define INITIAL_EXEC __attribute__((tls_model("initial-exec")))
extern _Thread_local struct thread *this_thread INITIAL_EXEC __attribute__((visibility("hidden")));
extern EXPORT _Thread_local struct bailey_private_thread __bailey_private_thread INITIAL_EXEC;

/* A size of 0 asks for the default. NULL if the regions are full. */
struct thread *make_thread(size_t stack_bytes);
void adopt_thread(struct thread *thread);
void discard_thread(struct thread *thread);
KEEPS_REGISTERS void start_thread(void);

static inline struct thread *current_thread(void) {
    if (UNLIKELY(!this_thread))
        start_thread();
    return this_thread;
}

/* Before and after a call to trusted code. */
static inline void private_errno_out(void) {
    struct thread *thread = current_thread();
    *thread->libc_error = thread->public->error;
}

static inline void private_errno_in(void) {
    this_thread->public->error = *this_thread->libc_error;
}

void prepare_threads(void);
