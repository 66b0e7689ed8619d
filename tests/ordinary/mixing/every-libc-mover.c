// Foreign code moves the program's callbacks with each of libc's functions that can, wherever it finds libc.
// RUN: %same-as-plain --foreign-library=MOVERS
// RUN: %same-as-plain --foreign-object=MOVERS -static
// RUN: %same-as-plain --foreign-object=MOVERS -static-pie -fuse-ld=lld
// RUN: %same-as-plain --foreign-plugin=MOVERS '-DOPEN=RTLD_LAZY|RTLD_DEEPBIND'
// RUN: rm -rf %t && mkdir %t && cd %t && %bailey-cc -O2 -I%support '-DOPEN=RTLD_NOW|RTLD_DEEPBIND' %s -o program
// RUN: for level in -O0 -O2; do \
// RUN:     %plain $level -I%support -fno-plt -shared -fPIC -DMOVERS %s -o libmovers.so && ./program || exit; done
#include "Inputs/movers.h"

#ifndef MOVERS
#include <dlfcn.h>

int main(void) {
#ifdef OPEN
    void *module = dlopen("./libmovers.so", OPEN);
    REQUIRE(module);
    try_each_way(dlsym(module, "move_jobs"));
#else
    try_each_way(move_jobs);
#endif
}
#endif
