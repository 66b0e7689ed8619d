// Slots appear in the odd corners of C's expressions, each of which must be evaluated exactly once, or not at all.
// RUN: %same-as-plain
#include "ordinary.h"

operation table[4] = {twice, square, negate};
int cursor;

NOINLINE operation *next_slot(void) {
    return &table[cursor++ % 3];
}
NOINLINE operation (*factory(void))(unsigned long) {
    return nth_operation;
}
static void finish(operation *slot) {
    printf("cleanup %d\n", (*slot)(2));
}

NOINLINE int parameter_in_memory(operation function) {
    operation *alias = &function;
    int before = (*alias)(3);
    *alias = negate;
    return before + function(3);
}

int main(void) {
    __attribute__((cleanup(finish))) operation last = twice;
    register operation quick = square;
    printf("%d\n", (last = table[3] = *next_slot())(5));
    printf("%d\n", (*next_slot() ?: quick)(5));
    printf("%d\n", (cursor++, ***next_slot())(5));
    printf("%d\n", (cursor[table - 3])(5));
    printf("%zu %d\n", sizeof(*next_slot()), _Generic(*next_slot(), operation: 1, default: 0));
    __typeof__(*next_slot()) same = __builtin_choose_expr(1, table[2], 0);
    printf("%d %d\n", same(5), factory()(1)(5));
    printf("%d %d\n", parameter_in_memory(quick), cursor);
    return 0;
}
