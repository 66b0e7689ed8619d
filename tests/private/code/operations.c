// What the back end would do with a table, a helper function or a half-written register is done another way.
// RUN: %like-plain
// RUN: %like-plain -fno-math-errno
// RUN: %confined -O3 -march=x86-64-v3 && %confined -Os -march=x86-64-v2
#include "Inputs/show.h"

#include <math.h>
#include <string.h>

typedef short lanes __attribute__((vector_size(16)));

struct bits {
    unsigned low : 3;
    long high : 40;
};

volatile LABEL unsigned long whole = 0x8000000000000300;
volatile LABEL double real = -2.5;
volatile int lane = 5;
LABEL char from[300] = "abcdefghijklmnopqrstuvwxyz";
LABEL char to[300];
LABEL int numbers[64];

OPAQUE void scatter(const int *choices, int count) {
    for (int index = 0; index < count; index++)
        if (choices[index])
            numbers[index] = 7;
}

int main(void) {
    SHOW(__builtin_clzl(whole >> 9) + __builtin_ctz((unsigned)whole) + __builtin_popcountl(whole));
    SHOW(__builtin_bswap64(whole));
    SHOW((long)((unsigned __int128)whole * whole % 1000003));
    SHOW_REAL((long double)whole);
    SHOW_REAL((float)whole + (double)whole);
    SHOW((unsigned long)-real);
    SHOW_REAL(floor(real) + ceil(real) + round(real) + fmod(real, 2) + fmax(real, 1) + pow(real, 3) + sqrt(-real));
    SHOW_REAL(lane > 2 ? 1.25 : 7.5);
    SHOW(strlen(lane > 2 ? "one" : "another"));
    lanes vector = {1, 2, 3, 4, 5, 6, 7, 8};
    vector[lane] = 9;
    SHOW(vector[lane - 1] + vector[5]);
    LABEL struct bits bits = {.low = whole >> 8, .high = -5};
    bits.high += bits.low;
    SHOW(bits.high);
    memcpy(to, from, 23);
    memmove(to + 1, to, 200);
    memset(to + 3, lane, 7);
    SHOW(to[1] + to[9] + to[23]);
    SHOW(memcmp(to + 10, from + 9, 8));
    scatter((const int[64]){[40] = 1}, 64);
    SHOW(numbers[39] + numbers[40]);
}
