// Variable arguments have the label of the parameter before them.
// RUN: %like-plain
#include "Inputs/show.h"

#include <stdarg.h>

struct pair {
    long whole;
    double real;
};
struct large {
    long words[9];
};

OPAQUE void show_rest(LABEL va_list list) {
    SHOW(va_arg(list, int));
    SHOW_REAL(va_arg(list, double));
    SHOW_REAL(va_arg(list, long double));
    SHOW_REAL(va_arg(list, struct pair).real);
    SHOW(va_arg(list, struct large).words[8]);
    SHOW(va_arg(list, const char *)[1]);
    SHOW(**va_arg(list, int **));
}

OPAQUE void show_twice(LABEL int first, ...) {
    va_list list;
    va_list copy;
    va_start(list, first);
    SHOW(first + va_arg(list, long));
    va_copy(copy, list);
    show_rest(list);
    show_rest(copy);
    va_end(copy);
    va_end(list);
}

OPAQUE LABEL int number(void) {
    return -7;
}

int main(void) {
    int value = number();
    int *address = &value;
    struct pair pair = {value, value / 2.0};
    struct large large = {.words[8] = value};
    show_twice(1, 2L, (short)value, 1.5F, (long double)value, pair, large, "text", &address);
    void (*volatile indirectly)(LABEL int, ...) = show_twice;
    indirectly(value, (long)value, 3, pair.real, 2.5L, (struct pair){1, 2}, large, __func__, &address);
}
