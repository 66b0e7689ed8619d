// Under records=pkey the key is switched only to write, and once for an operation. Hardened code's copies and frees of
// plain data do not even read it. A switch is two writes of the register.
// RUN: %bailey-cc -O2 -fbailey-returns=split -I%support %s -o %t
// RUN: %on-keys env BAILEY_OPTIONS=records=pkey %t | FileCheck %s
#include "single_step.h"
#include <setjmp.h>

static struct job job;
static jmp_buf buffer;
static void *volatile block, *volatile neighbour;
static volatile size_t size = 40;

static void store_another(void) {
    static int round;
    init_job(&job, ++round);
}

static void store_the_same(void) {
    init_job(&job, 1);
}

static void copy_and_free(void) {
    block = realloc(NULL, size);
    memcpy(block, "enough plain text for the whole of this copy", size);
    block = realloc(block, 200 * size);
    memmove(block, (char *)block + 1, 10 * size);
    free(block);
}

static void jump_to_the_same_place(void) {
    for (volatile int round = 0; round < 5; round++)
        if (!setjmp(buffer))
            longjmp(buffer, 1);
}

NOINLINE int call_protected(operation run) {
    return setjmp(buffer) ? 0 : run(1);
}

static void make_protected_calls(void) {
    for (int round = 0; round < 5; round++)
        call_protected(nth_operation(size + round));
}

static void move_a_callback(void) {
    init_job(block = malloc(sizeof job), 1);
    neighbour = malloc(sizeof job);
    block = realloc(block, 100 * size);
}

static void show(const char *name, void (*function)(void)) {
    struct steps steps = count_steps(function);
    printf("%s: %ld switches, %ld other reads\n", name, steps.key_writes / 2, steps.key_reads - steps.key_writes);
}

int main(void) {
    // CHECK: another value: 1 switches
    show("another value", store_another);
    // CHECK: the same value: 0 switches
    show("the same value", store_the_same);
    // CHECK: plain data: 0 switches, 0 other reads
    show("plain data", copy_and_free);
    // CHECK: five jumps: {{[0-2]}} switches, 0 other reads
    show("five jumps", jump_to_the_same_place);
    // A local that no code changes after setjmp needs no record in the table. Each call may save other registers.
    // CHECK: five protected calls: {{[0-5]}} switches
    show("five protected calls", make_protected_calls);
    // One is for the store, and libc's realloc runs with the key closed between the other two.
    // CHECK: realloc: 3 switches
    show("realloc", move_a_callback);
    return 0;
}
