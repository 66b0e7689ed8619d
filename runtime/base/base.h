#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "abi/hardened.h"

#define EXPORT __attribute__((visibility("default")))
/* For the rare side of a fast path, which then need not save its registers. */
#define KEEPS_REGISTERS __attribute__((preserve_most, noinline))
/* Called from the compiler's inline code. */
#define EXPORT_COLD EXPORT KEEPS_REGISTERS
/* For variables that start-up sets, and then makes read-only. */
#define RO_AFTER_START __attribute__((section("bailey_ro_after_start")))
/* A pointer into hidden memory is an offset from the GS base. */
#define HIDDEN __seg_gs
#define HIDDEN_AT(type, offset) ((type HIDDEN *)(uintptr_t)(offset))

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define PAGE_BYTES ((uintptr_t)4096)
#define CHUNK_BYTES ((uintptr_t)1 << BAILEY_CHUNK_SHIFT)
#define RED_ZONE 128
#define MALLOC_ALIGNMENT 16
/* 2^64 over the golden ratio: the top bits of a product with it make a hash. */
#define HASH_MULTIPLIER 0x9e3779b97f4a7c15
#define WORD_BYTES sizeof(uintptr_t)

#define EACH_BYTE(byte) ((uintptr_t)0x0101010101010101 * (byte))

typedef uintptr_t __attribute__((aligned(1), may_alias)) unaligned_word;

static inline uintptr_t load_word(uintptr_t address) {
    return *(const volatile unaligned_word *)address;
}

/* Reads at most a word's worth of bytes as a little-endian number. */
static inline uintptr_t load_part(const volatile uint8_t *bytes, size_t size) {
    if (size == WORD_BYTES)
        return load_word((uintptr_t)bytes);
    uintptr_t part = 0;
    while (size--)
        part = (part << 8) | bytes[size];
    return part;
}

static inline void store_part(uint8_t *bytes, uintptr_t part, size_t size) {
    for (; size; size--, part >>= 8)
        *bytes++ = (uint8_t)part;
}

static inline uintptr_t align_down(uintptr_t value, uintptr_t alignment) {
    return value & ~(alignment - 1);
}

static inline uintptr_t align_up(uintptr_t value, uintptr_t alignment) {
    return align_down(value + alignment - 1, alignment);
}

static inline size_t bytes_to_boundary(uintptr_t address, uintptr_t alignment) {
    return alignment - (address & (alignment - 1));
}

static inline bool extent_contains(struct bailey_extent extent, uintptr_t address) {
    return address - (uintptr_t)extent.start < extent.size;
}

static inline size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline uintptr_t larger(uintptr_t a, uintptr_t b) {
    return a > b ? a : b;
}

static inline bool is_power_of_two(size_t number) {
    return number && !(number & (number - 1));
}
