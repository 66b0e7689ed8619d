// Plain code builds a table of callbacks on the stack, where hardened calls have left their return addresses.
// RUN: %same-as-plain --foreign-library=LIBRARY
#include "ordinary.h"

enum { CALLBACKS = 64 };
int with_table(int (*use)(const operation *));

#ifdef LIBRARY
int with_table(int (*use)(const operation *)) {
    operation table[CALLBACKS];
    for (int i = 0; i < CALLBACKS; i++)
        table[i] = i % 2 ? twice : square;
    return use(table);
}
#else
NOINLINE int descend(int depth) {
    return depth ? printf("%s", depth % 50 ? "" : ".") + descend(depth - 1) * depth % 7 : 0;
}

static int call_all(const operation *table) {
    int total = 0;
    for (int i = 0; i < CALLBACKS; i++)
        total += table[i](i);
    return total;
}

int main(void) {
    printf("%d\n", descend(100));
    printf("%d\n", with_table(call_all));
    return 0;
}
#endif
