/* The protection key register, PKRU, which has two bits a key: access disabled, then writing disabled. */
#pragma once

#include "base/base.h"

#define XSAVE_LEAF 0xd
/* Where the legacy area of an XSAVE image has the kernel's description of the rest. */
#define SOFTWARE_BYTES_OFFSET 464

#define KEY_COUNT 16
#define ACCESS_DISABLED_BITS 0x55555555U
#define WRITE_DISABLED_BITS 0xaaaaaaaaU

static inline uint32_t key_bits(unsigned key) {
    return 3U << (2 * key);
}

static inline uint32_t read_pkru(void) {
    uint32_t value = 0;
    __asm__ volatile("rdpkru" : "=a"(value) : "c"(0) : "rdx");
    return value;
}

/* This no-op spells BKEY. It follows each of the runtime's own instructions that switch isolation, so that `bailey
 * inspect` and the scan of smap-ring0 can tell them from the program's. */
#define OWN_INSTRUCTION_MARK "nopl 0x59454b42(%%rax)"
#define OWN_INSTRUCTION_BYTES "\x0f\x1f\x80\x42\x4b\x45\x59"

static inline void write_pkru(uint32_t value) {
    __asm__ volatile("wrpkru\n\t" OWN_INSTRUCTION_MARK : : "a"(value), "c"(0), "d"(0) : "memory");
}

/* Clears some bits, and returns those that were set. */
static inline uint32_t open_keys(uint32_t bits) {
    uint32_t now = read_pkru();
    if (now & bits)
        write_pkru(now & ~bits);
    return now & bits;
}

static inline void close_keys(const uint32_t *opened) {
    if (UNLIKELY(*opened))
        write_pkru(read_pkru() | *opened);
}

/* Opens the keys, if there are any, until the end of the scope. */
#define WITH_KEYS(name, bits)                                                                                          \
    const uint32_t name##_wanted = (bits);                                                                             \
    __attribute__((cleanup(close_keys), unused)) const uint32_t name =                                                 \
        UNLIKELY(name##_wanted) ? open_keys(name##_wanted) : 0
