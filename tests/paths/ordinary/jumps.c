// Jump tables, computed goto, tail calls, cold parts and functions that never return.
// RUN: %every-build
#include "paths.h"

OPAQUE static int checked(int value) {
    CHECK_PATH();
    return value;
}

OPAQUE __attribute__((cold)) static int rarely(int value) {
    return checked(value + 100);
}

OPAQUE static int choose(int value) {
    switch (value) {
    case 0:
        return checked(7);
    case 1:
        return checked(value) * 3;
    case 2:
        return rarely(value) + 1;
    case 3:
        return choose(value - 2) + 5;
    case 4:
        return getpid() > 0;
    case 5:
        return choose(0);
    default:
        return -1;
    }
}

OPAQUE static int interpret(const char *code) {
    static const void *const addresses[] = {&&add, &&twice, &&end};
    static const int offsets[] = {&&add - &&add, &&twice - &&add, &&end - &&add};
    int sum = 0;
    goto *addresses[*code++ - '0'];
add:
    sum += checked(1);
    goto *(&&add + offsets[*code++ - '0']);
twice:
    sum *= 2;
    goto *addresses[*code++ - '0'];
end:
    return sum;
}

static int is_odd(int value);
static int (*volatile odd_pointer)(int) = is_odd;
OPAQUE static int is_even(int value) {
    return value ? odd_pointer(value - 1) : checked(1);
}
OPAQUE static int is_odd(int value) {
    return value ? is_even(value - 1) : checked(0);
}

// Its returns far outnumber the calls that the record still holds.
OPAQUE static int descend(int depth) {
    return depth ? checked(descend(depth - 1) + 1) : 0;
}

OPAQUE _Noreturn static void finish(void) {
    CHECK_PATH();
    exit(0);
}

int main(void) {
    for (int value = 0; value < 7; value++)
        printf("%d\n", choose(value));
    printf("%d %d %d\n", interpret("00101102"), is_even(301), descend(300));
    finish();
}
