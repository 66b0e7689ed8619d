// Variable arguments travel in a public buffer, which a va_list walks.
// RUN: %like-plain
#include "Inputs/show.h"

#include <stdarg.h>
#include <stdio.h>

struct pair {
    long whole;
    double real;
};
struct large {
    long words[9];
};

static double next(char kind, va_list *list) {
    switch (kind) {
    case 'i':
        return va_arg(*list, int);
    case 'd':
        return va_arg(*list, double);
    case 'L':
        return (double)va_arg(*list, long double);
    case 'p':
        return va_arg(*list, struct pair).real;
    default:
        return (double)va_arg(*list, struct large).words[8];
    }
}

OPAQUE LABEL double sum_twice(LABEL double total, const char *kinds, ...) {
    va_list list;
    va_list copy;
    va_start(list, kinds);
    va_copy(copy, list);
    for (const char *kind = kinds; *kind; kind++)
        total = 2 * total + next(*kind, &list) + next(*kind, &copy);
    va_end(copy);
    va_end(list);
    return total;
}

OPAQUE void print_last(long a, long b, long c, long d, long e, long f, const char *format, ...) {
    va_list list;
    va_start(list, format);
    printf("%ld ", a + b + c + d + e + f);
    vprintf(format, list);
    va_end(list);
}

int main(void) {
    SHOW_REAL(sum_twice(1, ""));
    SHOW_REAL(sum_twice(1, "iLdpli", -1, 2.0L, 3.0F, (struct pair){0, 4}, (struct large){.words[8] = 5}, 'a'));
    SHOW_REAL(sum_twice(sum_twice(0, "i", 1), "iiiiiiii", 1, 2, 3, 4, 5, 6, 7, 8));
    print_last(1, 2, 3, 4, 5, 6, "%s %Lg %d\n", "text", 1.5L, -1);
}
