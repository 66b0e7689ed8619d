// dlopen loads untrusted code with its variables, and dlsym finds nothing that lacks labels.
// RUN: %bailey-cc -fbailey-private -shared -fPIC -DMODULE %s -o %t.private.so
// RUN: %plain -shared -fPIC -DMODULE %s -o %t.foreign.so
// RUN: %build && %t %t.private.so | FileCheck %s && %t %t.foreign.so | FileCheck %s --check-prefix=FOREIGN
// CHECK: 41 8 and 42 9
// CHECK: libc's strlen: 3
// FOREIGN: the symbol has no labels
#include <dlfcn.h>
#include <stdio.h>

#ifdef MODULE
int counter = 40;

int count(void) {
    static _Thread_local int calls = 7;
    counter++;
    return ++calls;
}
#else
int main(int argument_count, char **arguments) {
    void *library = dlopen(arguments[argument_count - 1], RTLD_NOW);
    int (*count)(void) = (int (*)(void))dlsym(library, "count");
    if (!count)
        return puts(dlerror()) < 0;
    const int *counter = dlsym(library, "counter");
    for (int round = 0; round < 2; round++) {
        int calls = count();
        printf("%d %d%s", *counter, calls, round ? "\n" : " and ");
    }
    printf("libc's strlen: %zu\n", ((size_t (*)(const char *))dlsym(RTLD_DEFAULT, "strlen"))("abc"));
    return dlclose(library);
}
#endif
