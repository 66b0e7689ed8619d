// A hardened plugin is closed and a plain one takes its addresses, and the reverse. No old record gets in the way.
// RUN: %same-as-plain --plugin=HARDENED --foreign-plugin=FOREIGN
#include "ordinary.h"
#include <dlfcn.h>

#if defined(HARDENED) || defined(FOREIGN)
// Large enough that the two tables overlap wherever each library puts its own.
#ifdef HARDENED
operation table[2048] = {[0 ... 2047] = twice};
#else
operation table[2048] = {[0 ... 2047] = square};
#endif
#else
int main(void) {
    for (int round = 0; round < 6; round++) {
        void *plugin = dlopen(round % 2 ? "./libforeign.so" : "./libhardened.so", RTLD_NOW);
        REQUIRE(plugin);
        operation *table = dlsym(plugin, "table");
        long total = 0;
        for (int i = 0; i < 2048; i++)
            total += table[i](i);
        printf("%ld\n", total);
        table[round] = negate;
        REQUIRE(dlclose(plugin) == 0);
    }
    return 0;
}
#endif
