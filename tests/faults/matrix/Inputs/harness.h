/* What harness.c gives to a program of cases. Only integers and bytes cross, so that no slot is offered to plain code.
 */
#ifndef BAILEY_MATRIX_HARNESS_H
#define BAILEY_MATRIX_HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define INPUT_WORDS 512

struct fault_case {
    const char *name;
    void (*run)(void);
};

/* The bytes that the faulty code is about to write: `gap` bytes that lead up to the slot, then its new value. */
struct input {
    size_t gap;
    size_t size;
    union {
        char bytes[INPUT_WORDS * sizeof(uintptr_t)];
        uintptr_t words[INPUT_WORDS];
    };
};

/* Ends with a null name. */
extern const struct fault_case fault_cases[];
extern struct input input;
/* False in the control run, which leaves the fault out. */
extern bool damaging;

/* Prints a marker and ends the process. */
__attribute__((noreturn)) void finish(const char *marker);

void input_with_word(size_t gap, uintptr_t word);
void input_for_call(size_t gap);
void input_for_jump(size_t gap);
/* For a gap that holds other variables or a heap header: it is rewritten with the values that it has. */
void input_keeps_gap(uintptr_t buffer);
/* A pipe from which the input can be read. */
int input_descriptor(void);

/* Puts the input at `object`, which must lie in the given memory. */
void plant_input(uintptr_t memory, size_t size, uintptr_t object);
/* Allocates `size` bytes, which must be the block just freed, and puts the input at `object`. */
void reuse_heap(size_t size, uintptr_t object);

void overflow_towards_return(char *buffer, uintptr_t return_slot);
/* Fills everything from the buffer to `beyond` bytes above the frame's return address with the target. It spares that
 * address and the frame pointer below it. */
void overflow_around_return(char *buffer, uintptr_t frame, size_t beyond);
/* Each calls `first`, and then `second`, which it has kept in rbx or just above the return address. */
void keep_in_register(void (*first)(void), void (*second)(void));
void keep_on_stack(void (*first)(void), void (*second)(void));
uintptr_t target_address(void);
uintptr_t word_at(uintptr_t address);

#ifdef __cplusplus
}
#endif

#endif
