#ifndef BAILEY_ISOLATION_PKEY_H
#define BAILEY_ISOLATION_PKEY_H

#include <ucontext.h>

#include "core/base.h"

#define KEY_COUNT 16

/* The key register, PKRU, has two bits a key: access disabled, then writing disabled. */
static inline uint32_t key_bits(unsigned key) {
    return 3U << (2 * key);
}

static inline uint32_t read_pkru(void) {
    uint32_t value = 0;
    __asm__ volatile("rdpkru" : "=a"(value) : "c"(0) : "rdx");
    return value;
}

/* The no-op spells BKEY, by which `bailey inspect` knows the runtime's own instruction in a stripped program. */
static inline void write_pkru(uint32_t value) {
    __asm__ volatile("wrpkru\n\tnopl 0x59454b42(%%rax)" : : "a"(value), "c"(0), "d"(0) : "memory");
}

/* The kernel loads PKRU from the signal frame when a handler returns, and the frame is ordinary memory. */

struct keys_on_entry {
    uint32_t pkru, open_by_right;
};

/* Before and after a handler runs: together they keep the frame from opening what the thread has no right to. */
struct keys_on_entry pkey_note_frame(const ucontext_t *frame);
void pkey_check_frame(ucontext_t *frame, struct keys_on_entry on_entry, uintptr_t handler);
/* After a fault: if the thread has the right to the address but lost its key, gives the key back. */
bool pkey_repair_frame(ucontext_t *frame, uintptr_t address);

#endif
