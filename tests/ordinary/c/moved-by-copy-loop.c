// The program's own byte-copying loops move structs with callbacks, like zlib's zmemcpy.
// RUN: %same-as-plain
#include "ordinary.h"

NOINLINE void copy_forward(unsigned char *to, const unsigned char *from, unsigned size) {
    do {
        *to++ = *from++;
    } while (--size != 0);
}

NOINLINE void copy_backward(void *to, const void *from, size_t size) {
    for (size_t i = size; i > 0; i--)
        ((char *)to)[i - 1] = ((const char *)from)[i - 1];
}

int main(void) {
    struct job original, used, *fresh = malloc(sizeof *fresh);
    init_job(&original, 1);
    init_job(&used, 2);
    copy_forward((unsigned char *)fresh, (const unsigned char *)&original, sizeof original);
    copy_backward(&used, fresh, sizeof used);
    printf("%d %d\n", run_job(fresh), run_job(&used));
    free(fresh);
    return 0;
}
