// A damaged slot is no better for having been moved by foreign code: in a static program, or under RTLD_DEEPBIND.
// RUN: %plain -O2 -fno-builtin -fPIC -DMOVER -c %s -o %t.o && %plain -shared %t.o -o %t.so
// RUN: %plain -O2 %s %t.o -o %t.plain && %t.plain | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -static %s %t.o -o %t && %aborts %t | FileCheck %s
// RUN: %bailey-cc -O2 -DPLUGIN='"%t.so"' %s -o %t && %aborts %t | FileCheck %s
// PLAIN: intended
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
// CHECK: expected intended
// CHECK-NOT: {{^}}diverted
#define _GNU_SOURCE
#include "Inputs/fault.h"

#include <dlfcn.h>

void *relocate(void *block, size_t size);

#ifdef MOVER
void *relocate(void *block, size_t size) {
    void *copy = malloc(size);
    mempcpy(copy, block, size);
    return realloc(copy, 1 << 20);
}
#else
int main(void) {
#ifdef PLUGIN
    void *(*relocate)(void *, size_t) = dlsym(dlopen(PLUGIN, RTLD_NOW | RTLD_DEEPBIND), "relocate");
#endif
    struct session sessions[] = {{"a", intended}, {"b", intended}};
    overflow(&sessions[1]);
    const struct session *moved = relocate(sessions, sizeof sessions);
    greet(&moved[0]);
    greet(&moved[1]);
}
#endif
