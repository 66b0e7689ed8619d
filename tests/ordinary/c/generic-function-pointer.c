// A table of void (*)(void) is read and written through casts of the slot to the real type, as in SQLite.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

typedef void (*any_function)(void);

any_function table[2] = {(any_function)twice};

NOINLINE void store_typed(any_function *slot, operation value) {
    *(operation *)slot = value;
}
NOINLINE int call_cast_value(any_function *slot) {
    return ((operation)*slot)(5);
}
NOINLINE int call_cast_slot(any_function *slot) {
    return (**(operation *)slot)(5);
}

int main(void) {
    store_typed(&table[1], square);
    for (int i = 0; i < 2; i++)
        printf("%d %d\n", call_cast_value(&table[i]), call_cast_slot(&table[i]));
    return 0;
}
