// What the toolchain's own archives add to a link counts as trusted, with or without symbols. Nothing else does.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %bailey-cc -fbailey-private -c %s -o main.o && ar rc libmain.a main.o
// RUN: %bailey-cc -fbailey-trusted -c %s -o trusted.o && %bailey-cc -fbailey-trusted --coverage -c %s -o covered.o
// RUN: %plain -c -xc - -o missed.o <<< 'int missed(void) { return 1; }' && ar rc libmissed.a missed.o
// RUN: for linker in bfd lld; do for inputs in "main.o trusted.o" "-L. -lmain covered.o --coverage"; do \
// RUN:     %bailey-cc -fuse-ld=$linker -s $inputs -o program && %bailey verify program && ./program | grep -x "ended 3" && \
// RUN:     %bailey-cc -fuse-ld=$linker -s $inputs -u missed libmissed.a -o program && \
// RUN:     not %bailey verify program | grep -c "neither confined" | grep -x 1 || exit 1; \
// RUN: done; done
// RUN: test -s covered.gcda
#include <bailey/private.h>

BAILEY_TRUSTED void prepare(void);

#ifdef __BAILEY_TRUSTED__

#include <stdio.h>
#include <stdlib.h>

static volatile unsigned __int128 dividend = 22, divisor = 7;

static void end(void) {
    printf("ended %d\n", (int)(dividend / divisor));
}

void prepare(void) {
    atexit(end);
}

#else

int main(void) {
    prepare();
    return 0;
}

#endif
