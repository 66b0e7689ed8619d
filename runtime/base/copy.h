#pragma once

#include "base/base.h"

typedef void *copy_function(void *, const void *, size_t);

/* Stands in for memcpy and memmove until libc's can be looked up. */
static inline void *copy_slowly(void *destination, const void *source, size_t size) {
    bool backwards = (uintptr_t)destination - (uintptr_t)source < size;
    for (size_t done = 0; done < size; done++) {
        size_t index = backwards ? size - 1 - done : done;
        ((volatile char *)destination)[index] = ((const char *)source)[index];
    }
    return destination;
}
