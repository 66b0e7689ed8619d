// A packed slot is changed to a plain library's function, and then copied to another alignment. It keeps its record, so
// it is not taken for a slot that foreign code filled.
// RUN: %plain -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %plain -O2 %s -o %t.plain && %t.plain %t.so | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 %s -o %t && %aborts %t %t.so 2>&1 | FileCheck %s
// PLAIN: diverted
// CHECK: bailey: function-pointer: overwritten before a call
// CHECK-NOT: {{^}}diverted
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef LIBRARY
void marker(void) {
    puts("diverted");
}
#else
#define APART __attribute__((noinline))

struct __attribute__((packed)) pair {
    void (*first)(void);
    void (*second)(void);
    long data;
};

static void intended(void) {}

APART void fill(struct pair *pair) {
    pair->first = pair->second = intended;
}

APART void copy_bytes(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

APART void call(const struct pair *pair) {
    pair->second();
}

int main(int argc, char **argv) {
    struct pair *pair = malloc(sizeof *pair);
    char *buffer = malloc(2 * sizeof *pair);
    fill(pair);
    uintptr_t marker = (uintptr_t)dlsym(dlopen(argv[argc - 1], RTLD_NOW), "marker");
    for (size_t index = 0; index < sizeof marker; index++)
        ((volatile char *)pair)[sizeof marker + index] = (char)(marker >> (8 * index));
    copy_bytes(buffer + 1, pair, sizeof *pair);
    call((const struct pair *)(buffer + 1));
    free(buffer);
    free(pair);
    return 0;
}
#endif
