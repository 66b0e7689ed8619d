/* Finds the allocator that the program really uses: libc's, a preloaded one, or its own. */
#pragma once

#include "base/base.h"

struct allocator {
    void *(*allocate)(size_t);
    void *(*reallocate)(void *, size_t);
    void (*release)(void *);
    size_t (*block_size)(void *); /* NULL if the allocator does not tell */
    bool is_libc;
};

/* next_allocator is the one behind our own free and realloc. first_allocator is the one that calls reach when ours are
 * not the first definitions. libc_allocator is libc's, which a file opened with RTLD_DEEPBIND always uses. */
extern __attribute__((visibility("hidden"))) struct allocator next_allocator, first_allocator, libc_allocator;

/* False while this thread is still looking, which may itself free memory. */
bool find_allocators(void);

static inline bool allocators_known(void) {
    return LIKELY(__atomic_load_n(&next_allocator.release, __ATOMIC_ACQUIRE)) || find_allocators();
}
