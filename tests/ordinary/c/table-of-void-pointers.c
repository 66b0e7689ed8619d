// A dispatcher keeps an untyped table in a variable and calls through it. Its callers make tables of `void *`.
// RUN: %same-as-plain -fno-strict-aliasing
#include <stdio.h>
#include <stdlib.h>

typedef int (*method)(int);

struct object {
    const void *methods;
};

static int twice(int number) {
    return 2 * number;
}

static int negated(int number) {
    return -number;
}

__attribute__((noinline)) static int apply(method function, int number) {
    return function(number);
}

__attribute__((noinline)) static int call(const struct object *object, int index) {
    const method *table = object->methods;
    return table[index](21);
}

__attribute__((noinline)) static int pass_on(const struct object *object, int index) {
    const method *table;
    table = (const method *)object->methods;
    return apply(table[index], 4);
}

static void show(const struct object *object, int index) {
    printf("%d %d\n", call(object, index), pass_on(object, index));
}

static void show_one(void *handler) {
    show(&(struct object){(const void *)&handler}, 0);
}

int main(void) {
    static void *const fixed[] = {(void *)twice, (void *)negated};
    show(&(struct object){(const void *)fixed}, 1);
    show_one((void *)twice);

    void *local[2];
    struct object filled_later = {(const void *)local};
    local[0] = (void *)twice;
    show(&filled_later, 0);
    local[0] = (void *)negated;
    show(&filled_later, 0);

    void **copy = (void **)calloc(2, sizeof *copy);
    copy[1] = local[0];
    show(&(struct object){(const void *)copy}, 1);
    free((void *)copy);
}
