#pragma once

#include "base/base.h"

/* Registers the variables of the file that holds the slot, if its constructor has yet to run. True if it did. */
bool register_globals_early(uintptr_t slot);

/* Whether the address is in a file's constants, or in the variables of a hardened file that has yet to start. */
bool holds_initial_value(uintptr_t address);

/* A file's thread-local variables in this thread, and what they started as. The bytes after `size` start as zero. */
struct thread_image {
    uintptr_t block;
    uintptr_t contents;
    size_t size;
};

bool find_thread_image(uintptr_t address, struct thread_image *image);

static inline uint8_t initial_byte(const struct thread_image *image, uintptr_t address) {
    return address - image->block < image->size ? *(const uint8_t *)(image->contents + (address - image->block)) : 0;
}
