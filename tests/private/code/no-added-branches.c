// Arithmetic on private data has no branch in the machine code, and still gives the plain results.
// RUN: %like-plain
// RUN: for options in "-O3 -march=x86-64-v3" "-Os -ffast-math -w"; do %confined $options || exit 1; done
#include "Inputs/show.h"

#include <stdlib.h>

typedef unsigned __int128 wide;
typedef unsigned long whole_pair __attribute__((vector_size(16)));
typedef float real_pair __attribute__((vector_size(8)));
#define COUNT(array) (int)(sizeof(array) / sizeof *(array))
#define SHOW_WIDE(number) SHOW((long)(number)), SHOW((long)((number) >> 64))

// Some lie just beside the middle of two floats or doubles.
LABEL unsigned long wholes[] = {1, 77, 0x7fffffffffffffff, 0x8000008000000000, 0x8000008000000001, 0x8000000000000401,
                                -1};
LABEL double reals[] = {0, 2.5, 0x1p63, 0x1.fp63};
LABEL int numbers[32] = {5, -9, 400, 3, -70000, 12};
volatile int rounds = 32;

OPAQUE void convert(LABEL unsigned long whole, LABEL double real) {
    SHOW((long)((float)whole / 4)), SHOW((long)((double)whole / 4)), SHOW((long)((long double)whole / 4));
    SHOW((long)(__builtin_convertvector((whole_pair){3, whole}, real_pair)[1] / 4));
    SHOW((unsigned long)real), SHOW((unsigned long)(float)real), SHOW((unsigned long)(long double)real);
    SHOW_REAL((double)(whole > 77)), SHOW_REAL((long double)(real > 1));
}

OPAQUE void use_wide(LABEL unsigned long left, LABEL unsigned long right) {
    wide product = (wide)left * ~right, divisor = ((wide)right << (left & 64)) | 1;
    SHOW_WIDE(product / divisor), SHOW_WIDE(product % divisor), SHOW_WIDE(product % 1000003);
    SHOW_WIDE((__int128)product / (__int128)divisor), SHOW_WIDE((__int128)product % (__int128)divisor);
    SHOW_WIDE((__int128)product >> (right & 127));
    SHOW(__builtin_clzg(divisor)), SHOW(__builtin_ctzg(divisor << (right & 64) | (wide)1 << 127));
    SHOW(left % right), SHOW((long)left / (long)right);
}

// The optimiser sees each mask or product as a choice.
OPAQUE void choose(LABEL int key, LABEL double real) {
    SHOW_REAL(real * (key > 3)), SHOW_REAL((float)(key < 0) + 2), SHOW_REAL((long double)real * (key == 5));
    SHOW((char)((char)-(key > 3) & (char)numbers[2]));
    SHOW(__builtin_ffs(key) + __builtin_clrsb(key) + __builtin_isinf_sign(real) + __builtin_isnormal(real));
    unsigned mixed = 0, total = 0;
    int largest = 0;
    for (int round = 0, end = rounds; round < end; round++) {
        unsigned mask = -(unsigned)(numbers[round] > (int)mixed);
        mixed = (mask & ((mixed * 3) + numbers[round & 15])) | (~mask & (mixed / 7));
        largest = __builtin_elementwise_max(largest * 3 / 4, abs(numbers[round]));
    }
    // This choice is the same in every round.
    for (int round = 0, end = rounds; round < end; round++)
        total = (total * 5) + (-(unsigned)(key > 3) & numbers[round]);
    SHOW(mixed), SHOW(largest), SHOW(total);
}

// This one is known on one path.
OPAQUE void choose_after_a_branch(LABEL int key, int is_wanted) {
    int is_large = 0;
    if (is_wanted) {
        SHOW(key);
        is_large = key > 3;
    }
    SHOW((-is_large & numbers[1]) | ((is_large - 1) & numbers[2]));
    SHOW(-is_large & numbers[3]);
}

int main(void) {
    for (int first = 0; first < COUNT(wholes); first++) {
        convert(wholes[first], reals[first % COUNT(reals)]);
        choose(numbers[first], reals[first % COUNT(reals)]);
        choose_after_a_branch(numbers[first], first % 2);
        for (int second = 0; second < COUNT(wholes); second++)
            use_wide(wholes[first], wholes[second]);
    }
}
