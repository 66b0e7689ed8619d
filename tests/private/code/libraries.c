// A trusted program can link or load an untrusted library, and call it with arguments that fit in registers.
// RUN: %bailey-cc -fbailey-private -O2 -DLIBRARY -fPIC -shared %s -o %t.so && %bailey verify %t.so
// RUN: %bailey-cc -fbailey-trusted -O2 %s %t.so -rdynamic -o %t && %t %t.so | FileCheck %s
// RUN: %bailey-cc -fbailey-trusted -O2 %s -rdynamic -o %t && %t %t.so | FileCheck %s
// RUN: %plain %s -rdynamic -o %t && %t %t.so | FileCheck %s
// CHECK: 43 44
//
// A program that is not position-independent lies where the public region belongs.
// RUN: %bailey-cc -fbailey-trusted -no-pie %s %t.so -rdynamic -o %t && not %t %t.so 2>&1 | FileCheck %s --check-prefix=FIXED
// FIXED: bailey: {{.*}}position-independent
#include <bailey/private.h>
#include <dlfcn.h>
#include <stdio.h>

BAILEY_TRUSTED void load_key(BAILEY_PRIVATE int *key);

#ifdef LIBRARY
static _Thread_local int calls;

BAILEY_PRIVATE int next_key(void) {
    int key;
    load_key(&key);
    return key + ++calls;
}
#else
void load_key(int *key) {
    *key = 42;
}

int main(int argc, char **argv) {
    int (*next_key)(void) = (int (*)(void))dlsym(dlopen(argv[argc - 1], RTLD_NOW), "next_key");
    int first = next_key();
    printf("%d %d\n", first, next_key());
}
#endif
