// Slots name weak aliases, overridden and absent weak functions; and a weak slot is itself overridden.
// RUN: %same-as-plain --object=STRONG
// RUN: %same-as-plain --foreign-object=STRONG
#include "ordinary.h"

#ifdef STRONG
int overridden(int x) {
    return x + 500;
}
operation policy = square;
#else
int fallback(int x) {
    return x + 1;
}
int kept(int) __attribute__((weak, alias("fallback")));
int overridden(int) __attribute__((weak, alias("fallback")));
int absent(int) __attribute__((weak));
static int maybe_abs(int) __attribute__((weakref("abs")));

__attribute__((weak)) operation policy = twice;
operation table[] = {kept, overridden, absent, maybe_abs};
extern operation same_table[4] __attribute__((alias("table")));
void *as_data[] = {(void *)kept, (void *)overridden};

int main(void) {
    for (size_t i = 0; i < COUNT(table); i++)
        printf("%d\n", same_table[i] ? table[i](-5) : 0);
    printf("%d %d %d\n", policy(5), ((operation)as_data[0])(5), ((operation)as_data[1])(5));
    return 0;
}
#endif
