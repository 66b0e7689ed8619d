// Arguments and results of every class arrive, although nothing is passed on the machine stack.
// RUN: %like-plain
#include "Inputs/show.h"

struct pair {
    long whole;
    double real;
};
struct floats {
    float x, y, z;
};
struct odd {
    char bytes[3];
};
struct large {
    long words[40];
};
struct __attribute__((aligned(64))) aligned {
    int value;
};
typedef int lanes __attribute__((vector_size(16)));

OPAQUE LABEL long many(LABEL long a, int b, LABEL short c, long d, long e, LABEL char f, LABEL signed char g, short h,
                       LABEL long i) {
    return a + 2L * b + 3L * c + 4 * d + 5 * e + 6L * f + 7L * g + 8L * h + 9 * i;
}

OPAQUE LABEL double reals(float a, LABEL double b, double c, double d, double e, double f, double g, LABEL float h,
                          LABEL float i, double j) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

OPAQUE LABEL struct pair swap(LABEL struct pair pair, int more) {
    return (struct pair){(long)pair.real + more, (double)pair.whole};
}

OPAQUE LABEL struct floats rotate(LABEL struct floats floats) {
    return (struct floats){floats.y, floats.z, floats.x};
}

OPAQUE LABEL struct odd reverse(LABEL struct odd odd) {
    return (struct odd){{odd.bytes[2], odd.bytes[1], odd.bytes[0]}};
}

OPAQUE LABEL struct large change(LABEL struct large large, LABEL struct aligned aligned) {
    large.words[39] += aligned.value + (long)&aligned % 64;
    return large;
}

OPAQUE LABEL long double halve(LABEL long double value) {
    return value / 2;
}

OPAQUE LABEL __int128 widen(int shift, LABEL __int128 value) {
    return value << shift;
}

OPAQUE LABEL lanes add(LABEL lanes left, lanes right) {
    return left + right;
}

OPAQUE LABEL _Bool is_odd(LABEL unsigned char value) {
    return value & 1;
}

LABEL struct large (*volatile change_later)(LABEL struct large, LABEL struct aligned) = change;

int main(void) {
    SHOW(many(1, -2, -3, 4, 5, 6, -7, -8, 9));
    SHOW_REAL(reals(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    SHOW(swap((struct pair){1, 2.5}, 3).whole);
    SHOW_REAL(swap((struct pair){1, 2.5}, 3).real);
    SHOW_REAL(rotate((struct floats){1, 2, 3}).z);
    SHOW(reverse((struct odd){{1, 2, 3}}).bytes[0]);
    LABEL struct large large = {.words[39] = 7};
    SHOW(change(large, (struct aligned){5}).words[39]);
    SHOW(change_later(change(large, (struct aligned){1}), (struct aligned){2}).words[39]);
    SHOW(large.words[39]);
    SHOW_REAL(halve(5));
    SHOW((long)(widen(70, 3) / 1000000007));
    SHOW(add((lanes){1, 2, 3, 4}, (lanes){5, 6, 7, 8})[3]);
    SHOW(is_odd(3));
}
