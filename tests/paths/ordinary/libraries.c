// Calls and callbacks cross into a library that is linked and one that is opened, whether they are recorded or not.
// RUN: mkdir -p %t.lib && %gcc -O2 -shared -fPIC -DLIBRARY %s -o %t.lib/liblinked.so
// RUN: %gcc -O0 -shared -fPIC -DLIBRARY %s -o %t.lib/libopened.so
// RUN: %gcc -O2 %s -L%t.lib -llinked -Wl,-rpath,%t.lib -o %t
// RUN: %paths -- %t | FileCheck %s
// RUN: %paths --paths-library liblinked.so -- %t | FileCheck %s
// RUN: %paths --paths-library liblinked.so --paths-library libopened.so -- %t | FileCheck %s
// CHECK-COUNT-3: 7 6 7 42
#include "paths.h"
#include <dlfcn.h>

typedef int operation(int);

#ifdef LIBRARY
int apply(operation *callback, int value) {
    return callback(value) + CHECK_PATH() + 1;
}
int jump_to(operation *callback, int value) {
    return callback(value);
}
#else
int apply(operation *callback, int value);
int jump_to(operation *callback, int value);

static int twice(int value) {
    return CHECK_PATH() + 2 * value;
}

int main(void) {
    // Code that the program generates is no function of any file.
    static const unsigned char answer[] = {0xb8, 42, 0, 0, 0, 0xc3};
    void *page = mmap(NULL, sizeof answer, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, answer, sizeof answer);
    mprotect(page, sizeof answer, PROT_READ | PROT_EXEC);

    for (int round = 0; round < 3; round++) {
        void *library = dlopen("libopened.so", RTLD_LAZY);
        int (*opened)(operation *, int) = dlsym(library, "apply");
        printf("%d %d %d %d\n", apply(twice, 3), jump_to(twice, 3), opened(twice, 3), ((operation *)page)(0));
        dlclose(library);
    }
    return CHECK_PATH();
}
#endif
