// checked_access ROUNDS: times each operation on a checked field and on a field that differs only in the annotation.
// Prints the lines that self_timed.py describes.
#include <bailey/data.h>
#include <err.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { OBJECTS = 128, PASSES = 8000 };

#define FIELDS(ANNOTATION)                                                                                             \
    char name[15];                                                                                                     \
    ANNOTATION uint8_t byte;                                                                                           \
    ANNOTATION uint64_t word;                                                                                          \
    ANNOTATION int number;                                                                                             \
    ANNOTATION atomic_int counter;

struct checked {
    FIELDS(BAILEY_CHECKED)
};

struct unannotated {
    FIELDS()
};

static struct checked *checked_objects;
static struct unannotated *unannotated_objects;

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

__attribute__((noinline)) void increment(int *number) {
    ++*number;
}

// The empty assembly makes each step happen by itself: no check is merged with another, hoisted or dropped.
#define LOOP(name, KIND, step)                                                                                         \
    __attribute__((noinline)) static uint64_t name##_##KIND(void) {                                                    \
        uint64_t sum = 0;                                                                                              \
        struct KIND *objects = KIND##_objects;                                                                         \
        for (int pass = 0; pass < PASSES; pass++)                                                                      \
            for (struct KIND *object = objects; object < objects + OBJECTS; object++) {                                \
                step;                                                                                                  \
                __asm__ volatile("" : "+r"(sum), "+r"(object) : : "memory");                                           \
            }                                                                                                          \
        return sum;                                                                                                    \
    }

#define OPERATIONS(X)                                                                                                  \
    X(store_byte, "store of 1 byte", object->byte = pass)                                                              \
    X(store_number, "store of 4 bytes", object->number = pass)                                                         \
    X(store_word, "store of 8 bytes", object->word = pass)                                                             \
    X(load_byte, "load of 1 byte", sum += object->byte)                                                                \
    X(load_number, "load of 4 bytes", sum += object->number)                                                           \
    X(load_word, "load of 8 bytes", sum += object->word)                                                               \
    X(add, "compound assignment", sum += object->number += 3)                                                          \
    X(atomic_read, "atomic load", sum += atomic_load(&object->counter))                                                \
    X(atomic_add, "atomic update", sum += atomic_fetch_add(&object->counter, 1))                                       \
    X(pass_address, "address passed to a function", increment(&object->number))

#define DEFINE_LOOPS(name, label, step) LOOP(name, checked, step) LOOP(name, unannotated, step)
OPERATIONS(DEFINE_LOOPS)

struct operation {
    const char *label;
    uint64_t (*loops[2])(void);
};

#define ENTRY(name, label, step) {label, {name##_checked, name##_unannotated}},
static const struct operation operations[] = {OPERATIONS(ENTRY)};

static void time_pair(const struct operation *operation, int first) {
    double elapsed[2];
    uint64_t sums[2];
    for (int turn = 0; turn < 2; turn++) {
        int side = first ^ turn;
        double start = now_ns();
        sums[side] = operation->loops[side]();
        elapsed[side] = (now_ns() - start) / (OBJECTS * PASSES);
    }
    if (sums[0] != sums[1])
        errx(1, "%s: the checked field gave another result", operation->label);
    printf("%s\t%.3f\t%.3f\n", operation->label, elapsed[0], elapsed[1]);
}

int main(int argc, char **argv) {
    int rounds = argc == 2 ? atoi(argv[1]) : 0;
    if (rounds < 1)
        errx(2, "usage: checked_access ROUNDS");
    checked_objects = calloc(OBJECTS, sizeof *checked_objects);
    unannotated_objects = calloc(OBJECTS, sizeof *unannotated_objects);
    if (!checked_objects || !unannotated_objects)
        err(1, "calloc");
    for (int round = 0; round < rounds; round++)
        for (size_t index = 0; index < sizeof operations / sizeof *operations; index++)
            time_pair(&operations[index], round % 2);
    // Had the annotation been ignored, these stores would have left no record, and the times would mean nothing.
    bailey_data_check(&checked_objects->word, sizeof checked_objects->word);
}
