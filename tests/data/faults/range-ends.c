// Copies and frees skip memory that has no checked data. They find a lone byte of it, wherever it is in their range.
// RUN: %scenarios
#include "../Inputs/scenarios.h"

enum { LONGEST = 4200, LINE = 64, SEVEN = 7 };

static _Alignas(4096) char source[2 * 4096], destination[2 * 4096];
static void *(*volatile copy)(void *, const void *, size_t) = memcpy;

static size_t next_size(size_t size) {
    return size + (size < 130 ? 1 : 61);
}

static bool holds(const volatile char *byte, char value) {
    bailey_data_check(byte, 1);
    return *byte == value;
}

static void copy_a_lone_byte(size_t start, size_t size, size_t place, bool is_foreign) {
    bailey_data_forget(source, sizeof source);
    bailey_data_forget(destination, sizeof destination);
    source[start + place] = SEVEN;
    bailey_data_define(&source[start + place], 1);
    if (is_foreign)
        copy(destination, source + start, size);
    else
        memcpy(destination, source + start, unknown(size));
    REQUIRE(holds(&destination[place], SEVEN));
}

SCENARIO(a_copy_carries_a_lone_byte) {
    for (size_t size = 1; size < LONGEST; size = next_size(size))
        for (size_t start = 0; start < 9 * LINE; start += LINE - 1)
            for (size_t half = 0; half <= 2; half++)
                copy_a_lone_byte(start, size, (size - 1) * half / 2, start % 2);
    copy_a_lone_byte(LINE - 1, 2, 1, false);
    FAULT(stray_write(leak(&destination[1]), 0));
    return holds(&destination[1], 0);
}

// Returns the byte, in a block that has been freed and allocated again.
static char *free_a_lone_byte(size_t size, size_t place) {
    char *block = malloc(size);
    uintptr_t address = leak(block);
    block[place] = SEVEN;
    bailey_data_define(&block[place], 1);
    free(block);
    block = malloc(size);
    REQUIRE(leak(block) == address);
    stray_write(address + place, 0);
    REQUIRE(holds(&block[place], 0));
    return &block[place];
}

SCENARIO(a_free_forgets_a_lone_byte) {
    for (size_t size = 1; size < LONGEST; size = next_size(size))
        for (size_t half = 0; half <= 2; half++)
            free_a_lone_byte(size, (size - 1) * half / 2);
    char *byte = free_a_lone_byte(LINE, LINE - 1);
    FAULT(stray_write(leak(byte), SEVEN));
    return holds(byte, SEVEN);
}
