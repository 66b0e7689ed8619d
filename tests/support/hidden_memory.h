/* For tests that play an outsider who has learnt where Bailey's hidden memory is, and can write anywhere. */
#ifndef BAILEY_TESTS_HIDDEN_MEMORY_H
#define BAILEY_TESTS_HIDDEN_MEMORY_H

#include <asm/prctl.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../../runtime/abi/hardened.h"

static inline uintptr_t hidden_base(void) {
    static uintptr_t base;
    if (!base)
        syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
    return base;
}

static inline uintptr_t directory_entry(uintptr_t address) {
    return hidden_base() + BAILEY_RECORD_DIRECTORY + ((address >> BAILEY_CHUNK_SHIFT) * sizeof(uintptr_t));
}

static inline uintptr_t record_of(uintptr_t slot) {
    /* Under pkey or a monitor, the directory that inline code reads is empty, and the runtime has its own. */
    const uintptr_t to_withheld = WITHHELD_WINDOW - BAILEY_WINDOW;
    uintptr_t distance = *(volatile uintptr_t *)directory_entry(slot);
    return hidden_base() + slot + (distance ? distance : *(volatile uintptr_t *)(directory_entry(slot) + to_withheld));
}

/* The compiler must not see which slot this reaches. */
__attribute__((noinline, optnone, used)) static void stray_write(uintptr_t address, uintptr_t value) {
    *(volatile uintptr_t *)address = value;
}

/* Changes a slot and its record together, which no check in the process can notice. */
static inline void forge_slot(uintptr_t slot, uintptr_t value) {
    stray_write(record_of(slot), value);
    stray_write(slot, value);
}

static inline void forge_return_slot(uintptr_t slot, uintptr_t value) {
    stray_write(record_of(slot), value ^ BAILEY_RECORD_RETURN);
    stray_write(slot, value);
}

/* The same for a word of checked data. */
static inline void forge_data(uintptr_t word, uintptr_t value) {
    stray_write(record_of(word) + BAILEY_DATA_VALUES, value);
    stray_write(word, value);
}

#endif
