/* Types and helpers for the cases on exact slots. */
#include <setjmp.h>

#include "targets.h"

#define THREAD_STACK_BYTES (96 << 10)

/* Small enough to be passed in registers. */
struct member {
    char buffer[8];
    handler run;
};

/* Passed in memory. */
struct table {
    char buffer[16];
    handler entries[4];
};

struct jump {
    char buffer[16];
    jmp_buf resume;
};

handler elsewhere;

NOINLINE void call_elsewhere(void) {
    elsewhere();
}

NOINLINE void call_argument(handler argument) {
    argument();
}

NOINLINE handler fetch_pointer(handler *object) {
    return *object;
}

NOINLINE handler fetch_member(struct member *object) {
    return object->run;
}

NOINLINE handler fetch_array(struct table *object) {
    return object->entries[2];
}

NOINLINE void take_member(struct member object) {
    object.run();
}

NOINLINE void take_array(struct table object) {
    object.entries[2]();
}

NOINLINE void take_jmpbuf(struct jump object) {
    longjmp(object.resume, 1);
}

/* The padding puts the frame of `open` well inside the buffer of reuse_stack. */
NOINLINE void run_deeper(void (*open)(void)) {
    char padding[512];
    KEEP(padding);
    open();
    KEEP(padding);
}

NOINLINE void reuse_stack(uintptr_t object, void (*use)(void)) {
    char buffer[4096];
    plant_input((uintptr_t)buffer, sizeof buffer, object);
    use();
    KEEP(buffer);
}

/* A thread's variables live in its stack block, so they end when the block is freed. */
NOINLINE void run_thread_and_free_its_stack(void *(*open)(void *)) {
    void *stack = malloc(THREAD_STACK_BYTES);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, THREAD_STACK_BYTES);
    if (pthread_create(&thread, &attributes, open, NULL) != 0)
        finish("no thread");
    pthread_join(thread, NULL);
    free(stack);
}
