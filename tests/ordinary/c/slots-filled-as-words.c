// A pool fills its cells with integers. Another file reads them as structs with callbacks, and the cells are reused.
// RUN: %same-as-plain -fno-strict-aliasing --object=READER
#include "ordinary.h"
#include <stddef.h>

struct closure {
    uintptr_t kind;
    operation run;
    long input;
};

struct indexed {
    operation run;
};

struct boxed {
    operation run;
};

int call_closure(const struct closure *closure);
int call_copy(struct closure closure);
int call_indexed(const struct indexed *indexed);

#ifdef READER
int call_closure(const struct closure *closure) {
    struct closure copy = *closure;
    return closure->run(3) + copy.run(4) + call_copy(*closure);
}
int call_copy(struct closure closure) {
    return closure.run((int)closure.input);
}
int call_indexed(const struct indexed *indexed) {
    return indexed->run(6);
}
#else
static uintptr_t *cell;
static int cube(int x) {
    return x * x * x;
}
uintptr_t from_initialiser = (uintptr_t)cube;
size_t run_index = offsetof(struct indexed, run) / sizeof(uintptr_t);

NOINLINE uintptr_t new_cell(uintptr_t first, uintptr_t second, uintptr_t third) {
    cell[0] = first, cell[1] = second, cell[2] = third;
    return (uintptr_t)cell;
}
NOINLINE struct closure *new_closure(operation run) {
    return (struct closure *)new_cell(1, (uintptr_t)run, 7);
}
NOINLINE void *with_word(size_t index, uintptr_t word) {
    cell[index] = word;
    return cell;
}
static inline void *unbox(uintptr_t value) {
    return (void *)value;
}

int main(void) {
    cell = malloc(sizeof(struct closure));
    for (int round = 0; round < 6; round++) {
        struct closure *closure = new_closure(nth_operation(round));
        printf("%d\n", call_closure(closure));
        // The cell's next user finds this record.
        closure->run = negate;
    }
    printf("%d\n", call_closure((struct closure *)new_cell(1, from_initialiser, 2)));
    printf("%d\n", call_indexed(with_word(run_index, (uintptr_t)square)));
    struct boxed *boxed = unbox(new_cell((uintptr_t)twice, 0, 0));
    printf("%d\n", boxed->run(8));
    return 0;
}
#endif
