// A jump buffer may be saved and put back, be copied, or be filled by a library that is not recorded.
// RUN: %every-build
// RUN: %gcc -O2 -DLIBRARY -shared -fPIC %s -o %t.so && %gcc -O2 -DHAS_LIBRARY %s %t.so -o %t
// RUN: %paths -- %t && %paths --paths-library %t.so --paths-library libc -- %t
#include "paths.h"
#include <setjmp.h>

int catch_in_library(sigjmp_buf buffer, void (*work)(void));

#ifdef LIBRARY
int catch_in_library(sigjmp_buf buffer, void (*work)(void)) {
    if (sigsetjmp(buffer, 0))
        return 1;
    work();
    return 0;
}
#else
static sigjmp_buf top, saved;

OPAQUE static void fail(void) {
    siglongjmp(top, 1);
}

OPAQUE static void nest(int depth) {
    sigjmp_buf outer;
    memcpy(outer, top, sizeof top);
    if (!sigsetjmp(top, depth % 2)) {
        if (depth)
            nest(depth - 1);
        fail();
    }
    memcpy(top, outer, sizeof top);
    printf("%d\n", depth + CHECK_PATH());
}

int main(void) {
    nest(5);
    if (!sigsetjmp(top, 1)) {
        memcpy(saved, top, sizeof top);
        siglongjmp(saved, 1);
    }
#ifdef HAS_LIBRARY
    REQUIRE(catch_in_library(top, fail));
#endif
    return CHECK_PATH();
}
#endif
