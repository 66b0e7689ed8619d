// A named library can be unloaded, and another take its place, more times than there are numbers for recorded files.
// RUN: rm -rf %t %t.cache && mkdir %t && cd %t && %gcc -O2 %s -o program
// RUN: %gcc -O2 -DLIBRARY -shared -fPIC %s -o named.so && cp named.so other.so
// RUN: %paths --stats --paths-library ./named.so -- ./program 2>&1 | FileCheck %s
// CHECK: violations 0
// CHECK: files rewritten 2
#include "paths.h"
#include <dlfcn.h>

#ifdef LIBRARY
int apply(int (*function)(void)) {
    return function() + 1;
}
#else
static int check(void) {
    return CHECK_PATH();
}

int main(void) {
    for (int round = 0; round < 330; round++) {
        void *library = dlopen(round % 5 ? "./named.so" : "./other.so", RTLD_NOW);
        int (*apply)(int (*)(void)) = dlsym(library, "apply");
        REQUIRE(apply(check) == 1 && dlclose(library) == 0);
    }
    return 0;
}
#endif
