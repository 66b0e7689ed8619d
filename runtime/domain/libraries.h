/* What libc and the C++ library keep for the process and for each thread, as far as a domain meets it. */
#pragma once

#include <sys/single_threaded.h>

#include "domain/state.h"

/* The heads of a thread's lists of exceptions, or of its clean-up handlers. */
struct list_heads {
    uintptr_t words[2];
};

struct thread_lists {
    struct list_heads exceptions, cleanups;
    int cancellation; /* libc's word for it, which follows the second */
};

/* Once for the process, and then for each thread. */
void prepare_libraries(void);
void find_thread_lists(void);
/* For a handle of dlopen's, whose library may have brought the unwinder or libm with it. */
void prepare_needs_of(void *library);
/* libc loads parts of a locale at their first use, and would keep them in the heap of the domain that used them. */
void load_locale(void);

static inline struct list_heads take_heads(uintptr_t address) {
    struct list_heads heads = {0};
    if (LIKELY(address)) {
        heads = *(struct list_heads *)address;
        *(struct list_heads *)address = (struct list_heads){0};
    }
    return heads;
}

static inline int *cancellation_word(void) {
    return (int *)(domain_thread.cleanups + sizeof(struct list_heads));
}

/* A domain starts with empty lists, so that it cannot run or free an entry of its caller's. Its own entries are
 * dropped as it ends, since a rollback leaves them dangling. */
static inline struct thread_lists take_thread_lists(void) {
    int cancellation = LIKELY(domain_thread.cleanups) ? *cancellation_word() : 0;
    return (struct thread_lists){take_heads(domain_thread.exceptions), take_heads(domain_thread.cleanups),
                                 cancellation};
}

static inline void restore_thread_lists(struct thread_lists lists) {
    if (domain_thread.exceptions)
        *(struct list_heads *)domain_thread.exceptions = lists.exceptions;
    if (LIKELY(domain_thread.cleanups))
        *(struct list_heads *)domain_thread.cleanups = lists.cleanups;
    /* With threads, another may have changed it rightly, and release_cancellation puts the modes back. */
    if (LIKELY(domain_thread.cleanups) && __libc_single_threaded)
        *cancellation_word() = lists.cancellation;
}

/* The variable of libc or the C++ library, such as errno, that holds the address and may be written inside a domain.
 * The size is 0 if there is none. */
struct address_range library_state_at(uintptr_t address, bool is_for_libc);

/* Whether a call of malloc with this return address is for an exception. */
bool allocates_exception(uintptr_t return_address);

/* Whether the function is what() of a standard exception, which writes nothing and is reached by a vtable. */
bool describes_exception(uintptr_t function);

static inline bool belongs_to_loader(uintptr_t address) {
    return address - domain_tables()->loader.start < domain_tables()->loader.size;
}
