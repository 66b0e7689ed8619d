// Switches, computed gotos and tail calls become jumps that the verifier can follow.
// RUN: %like-plain -Wno-bailey-private-branch -Wno-unknown-warning-option
#include "Inputs/show.h"

OPAQUE int classify(LABEL int value) {
    switch (value) {
    case -2:
        SHOW(value);
        return 1;
    case 0:
    case 1:
        return 5;
    case 3:
        SHOW(-value);
        __attribute__((fallthrough));
    case 4:
        return 9;
    case 7 ... 12:
        SHOW(2L * value);
        return 11;
    default:
        return 0;
    }
}

OPAQUE LABEL long interpret(const unsigned char *code, LABEL long value) {
    static const void *const steps[] = {&&stop, &&add, &&twice, &&negate, &&print, &&add};
    goto *steps[*code++];
add:
    value += 3;
    goto *steps[*code++];
twice:
    value *= 2;
    goto *steps[*code++];
negate:
    value = -value;
    goto *steps[*code++];
print:
    SHOW(value);
    goto *steps[*code++];
stop:
    return value;
}

OPAQUE int by_offset(int which) {
    static const int offsets[] = {0, &&second - &&first};
    goto *(&&first + offsets[which]);
first:
    return 1;
second:
    return 2;
}

LABEL int count_down(int left, LABEL int total);
LABEL int (*volatile again)(int, LABEL int) = count_down;

LABEL int count_down(int left, LABEL int total) {
    if (!left)
        return total;
    __attribute__((musttail)) return again(left - 1, total + 2);
}

int main(void) {
    for (int value = -4; value < 20; value++)
        SHOW(classify(value));
    SHOW(interpret((const unsigned char[]){1, 2, 4, 3, 5, 0}, 5));
    SHOW(by_offset(0) + 10 * by_offset(1));
    SHOW(count_down(2000000, 0));
}
