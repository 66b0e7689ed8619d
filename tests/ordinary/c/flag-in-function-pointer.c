// Flags live in the low and high bits of function pointers, which are stored, copied, passed and returned.
// RUN: %same-as-plain --foreign-object=KEEPER
#include "ordinary.h"

void keep(operation function);
operation kept(void);

#ifdef KEEPER
static operation stored;
void keep(operation function) {
    stored = function;
}
operation kept(void) {
    return stored;
}
#else
#define FLAGS ((uintptr_t)3 | (uintptr_t)1 << 62)

__attribute__((aligned(16))) static int next(int x) {
    return x + 1;
}

struct entry {
    operation run;
} table[2];

NOINLINE operation flagged(operation function, uintptr_t flags) {
    return (operation)((uintptr_t)function | flags);
}
NOINLINE void show(struct entry entry) {
    uintptr_t bits = (uintptr_t)entry.run;
    printf("%d, flags %#lx\n", ((operation)(bits & ~FLAGS))(10), (unsigned long)(bits & FLAGS));
}

int main(void) {
    const uintptr_t each[] = {0, 1, 3, (uintptr_t)1 << 62, FLAGS};
    for (size_t index = 0; index < COUNT(each); index++) {
        table[0].run = flagged(next, each[index]);
        table[1] = table[0];
        show(table[1]);
        REQUIRE(memcmp(&table[1], &(uintptr_t){(uintptr_t)next | each[index]}, sizeof table[1]) == 0);
        keep(table[1].run);
        show((struct entry){kept()});
    }
    return 0;
}
#endif
