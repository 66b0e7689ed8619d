// A portal passes arguments of every class to a trusted function, once it has checked the pointers among them.
// RUN: %plain -DTRUSTED -c %s -o %t.plain.o && %bailey-cc -fbailey-trusted -DTRUSTED -O2 -c %s -o %t.hardened.o
// RUN: %plain %s %t.plain.o %S/Inputs/show.c -o %t.plain && %t.plain fine >%t.expected
// RUN: %confined -O0 %t.plain.o && %t fine | diff %t.expected -
// RUN: %confined -O2 %t.hardened.o && %t fine | diff %t.expected -
// RUN: for case in public-for-private private-for-public length handle callback trusted-memory; do \
// RUN:     not --crash %t $case 2>&1 | FileCheck %s --implicit-check-not=passed || exit 1; \
// RUN: done
// CHECK: bailey: private:
#include "Inputs/show.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct large {
    long words[8];
};
struct pair {
    int whole;
    double real;
};
struct counter;
typedef BAILEY_PRIVATE long step(BAILEY_PRIVATE long value, double by);

BAILEY_TRUSTED long many(long a, char b, long c, long d, long e, BAILEY_PRIVATE long f, BAILEY_PRIVATE short g, int h,
                         long double i, float j);
BAILEY_TRUSTED BAILEY_PRIVATE struct large join(BAILEY_PRIVATE struct large left, struct large right);
BAILEY_TRUSTED struct pair swap(BAILEY_PRIVATE struct pair pair);
BAILEY_TRUSTED void fill(BAILEY_PRIVATE int *numbers, size_t count);
BAILEY_TRUSTED int first(const int *numbers);
BAILEY_TRUSTED struct counter *new_counter(void);
BAILEY_TRUSTED int count(struct counter *counter);
BAILEY_TRUSTED long repeat(step *callback, int times);

#ifdef TRUSTED
struct counter {
    int value;
};

long many(long a, char b, long c, long d, long e, long f, short g, int h, long double i, float j) {
    return a + 2L * b + 3 * c + 4 * d + 5 * e + 6 * f + 7L * g + 8L * h + (long)(9 * i + 10 * j);
}

struct large join(struct large left, struct large right) {
    left.words[7] += right.words[6];
    return left;
}

struct pair swap(struct pair pair) {
    return (struct pair){(int)pair.real, pair.whole};
}

void fill(int *numbers, size_t count) {
    numbers[0] = (int)count;
}

int first(const int *numbers) {
    return numbers[0];
}

struct counter *new_counter(void) {
    static struct counter only;
    return &only;
}

int count(struct counter *counter) {
    return ++counter->value;
}

long repeat(step *callback, int times) {
    long value = 1;
    while (times--)
        value = callback(value, 3);
    return value;
}
#else
static BAILEY_PRIVATE long multiply(BAILEY_PRIVATE long value, double by) {
    return value * (long)by;
}

static long tell(long value) {
    return value;
}

#define AS(type, pointer) ((type)(uintptr_t)(pointer))

int main(int argc, char **argv) {
    BAILEY_PRIVATE int secrets[4];
    int numbers[4] = {argc};
    struct counter *counter = new_counter();
    if (strcmp(argv[1], "public-for-private") == 0)
        fill(AS(BAILEY_PRIVATE int *, numbers), 4);
    if (strcmp(argv[1], "private-for-public") == 0)
        first(AS(int *, secrets));
    if (strcmp(argv[1], "length") == 0)
        fill(secrets, (size_t)1 << 62);
    if (strcmp(argv[1], "handle") == 0)
        count(AS(struct counter *, (uintptr_t)counter + 4));
    if (strcmp(argv[1], "callback") == 0)
        repeat(AS(step *, tell), 1);
    if (strcmp(argv[1], "trusted-memory") == 0)
        first(AS(int *, counter));
    show("passed", 1);

    SHOW(many(1, -2, 3, 4, 5, 6, -7, -8, 9, 10));
    SHOW(join((struct large){.words[7] = 1}, (struct large){.words[6] = 2}).words[7]);
    SHOW_REAL(swap((struct pair){1, 2}).real + swap((struct pair){1, 2}).whole);
    fill(secrets, 4);
    SHOW(secrets[0] + first(numbers));
    SHOW(count(counter) + count(counter));
    SHOW(repeat(multiply, 4));
}
#endif
