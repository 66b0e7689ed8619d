// dlopen finds a bare name by the caller's own run path, and RTLD_NEXT starts after the caller.
// RUN: %same-as-plain --plugin=MODULE '-Wl,-rpath,$ORIGIN'
#include "ordinary.h"
#include <dlfcn.h>

#ifdef MODULE
int abs(int x) {
    operation next = (operation)dlsym(RTLD_NEXT, "abs");
    return 1000 + next(x);
}
#else
int main(void) {
    void *module = dlopen("libmodule.so", RTLD_NOW);
    REQUIRE(module);
    printf("%d\n", ((operation)dlsym(module, "abs"))(-5));
    REQUIRE(!dlsym(module, "absent") && strstr(dlerror(), "absent"));
    REQUIRE(dlopen("$ORIGIN/libmodule.so", RTLD_NOW) == module);
    return 0;
}
#endif
