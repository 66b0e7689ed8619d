// Files that disagree on a label, or on what is trusted, make a program that refuses to start.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: build() { %bailey-cc -fbailey-private -O2 -fPIC %s "$@"; }
// RUN: %bailey-cc -fbailey-trusted -c %S/Inputs/show.c -o show.o
// RUN: build -DLIBRARY -c -o library.o && build -DLIBRARY -shared show.o -o library.so
// RUN: for library in library.o %t/library.so; do \
// RUN:     build $library show.o -o agreed && ./agreed | FileCheck %s --check-prefix=AGREED || exit 1; \
// RUN:     for name in key scale copy; do \
// RUN:         build -DWRONG_$name $library show.o -o wrong && \
// RUN:         not ./wrong 2>&1 | FileCheck %s -DNAME=$name --implicit-check-not=started || exit 1; \
// RUN:     done; \
// RUN: done
// RUN: build library.o show.o -o agreed && ./agreed | grep "one address = 1"
// RUN: build -DWRONG_show library.o show.o -o wrong && not ./wrong 2>&1 | FileCheck %s -DNAME=show
// RUN: build -DWRONG_trust library.o show.o -o wrong && not ./wrong 2>&1 | FileCheck %s -DNAME=scale
// AGREED: started = 21
// CHECK: bailey: {{.*}}[[NAME]]
#include <bailey/private.h>

#ifdef WRONG_key
extern int key;
#else
extern BAILEY_PRIVATE int key;
#endif

#if defined(WRONG_scale)
int scale(BAILEY_PRIVATE int value);
#elif defined(WRONG_trust)
BAILEY_TRUSTED BAILEY_PRIVATE int scale(BAILEY_PRIVATE int value);
#else
BAILEY_PRIVATE int scale(BAILEY_PRIVATE int value);
#endif

// Here the registers agree, and only what they point to differs.
#ifdef WRONG_copy
void copy(int *to);
#else
void copy(BAILEY_PRIVATE int *to);
#endif

#ifdef WRONG_show
BAILEY_TRUSTED void show(BAILEY_PRIVATE const char *name, BAILEY_PRIVATE long value);
#else
BAILEY_TRUSTED void show(const char *name, BAILEY_PRIVATE long value);
#endif

long address_of_show(void);

#ifdef LIBRARY
BAILEY_PRIVATE int key = 7;

BAILEY_PRIVATE int scale(BAILEY_PRIVATE int value) {
    return 2 * value;
}

void copy(BAILEY_PRIVATE int *to) {
    *to = key;
}

long address_of_show(void) {
    return (long)show;
}
#else
int main(void) {
    int copied = 0;
    copy(&copied);
    show("started", scale(key) + copied);
    show("one address", address_of_show() == (long)show);
}
#endif
