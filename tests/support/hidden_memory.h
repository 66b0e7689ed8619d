/* For tests that play an outsider who has learnt where Bailey's hidden memory is, and can write anywhere. */
#ifndef BAILEY_TESTS_HIDDEN_MEMORY_H
#define BAILEY_TESTS_HIDDEN_MEMORY_H

#include <asm/prctl.h>
#include <bailey/monitor.h>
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

static inline uintptr_t record_offset(uintptr_t slot) {
    return 2 * (*(volatile uintptr_t *)directory_entry(slot) + (slot / sizeof(uintptr_t)));
}

static inline uintptr_t record_of(uintptr_t slot) {
    return hidden_base() + record_offset(slot);
}

/* In one of the zones that have a byte for each byte. */
static inline uintptr_t place_in(uintptr_t zone, uintptr_t address) {
    return hidden_base() + zone + (4 * (record_offset(address) - BAILEY_RECORDS)) + (address % sizeof(uintptr_t));
}

/* Under a monitor, hidden memory holds code pointers with the top bit flipped. */
static inline uintptr_t as_stored(uintptr_t value) {
    return value ^ ((uintptr_t)(bailey_is_monitored() != 0) << 63);
}

/* The compiler must not see which slot this reaches. */
__attribute__((noinline, optnone, used)) static void stray_write(uintptr_t address, uintptr_t value) {
    *(volatile uintptr_t *)address = value;
}

/* Changes a slot and its record together, which no check in the process can notice. */
static inline void forge_slot(uintptr_t slot, uintptr_t value) {
    const uintptr_t index = ((value + BAILEY_HOME_BIAS) >> BAILEY_HOME_SHIFT) % BAILEY_HOME_COUNT;
    const uintptr_t neighbours = ~(uintptr_t)UINT16_MAX;
    stray_write(record_of(slot), (*(volatile uintptr_t *)record_of(slot) & neighbours) | index);
    stray_write(hidden_base() + BAILEY_VALUES + (index * sizeof(uintptr_t)), as_stored(value));
    stray_write(slot, value);
}

/* The same for a word of a jump buffer, whose record is kept whole. */
static inline void forge_wide_slot(uintptr_t slot, uintptr_t value) {
    stray_write(place_in(HIDDEN_WIDE_RECORDS, slot), value);
    stray_write(slot, value);
}

/* The record is disguised as the one that it replaces was. */
static inline void forge_return_slot(uintptr_t slot, uintptr_t value) {
    uintptr_t disguise = *(volatile uintptr_t *)place_in(HIDDEN_RETURNS, slot) & ((uintptr_t)1 << 63);
    stray_write(place_in(HIDDEN_RETURNS, slot), value | disguise);
    stray_write(slot, value);
}

/* The same for a word of checked data. */
static inline void forge_data(uintptr_t word, uintptr_t value) {
    stray_write(place_in(BAILEY_DATA_VALUES, word), value);
    stray_write(word, value);
}

#endif
