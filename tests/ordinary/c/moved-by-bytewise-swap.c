// A generic routine in another file swaps structs with callbacks a byte at a time.
// RUN: %same-as-plain --object=SWAP
#include "ordinary.h"

void swap_bytes(void *a, void *b, size_t size);

#ifdef SWAP
void swap_bytes(void *a, void *b, size_t size) {
    char *left = a, *right = b;
    while (size--) {
        char byte = *left;
        *left++ = *right;
        *right++ = byte;
    }
}
#else
int main(void) {
    struct job jobs[8];
    for (int i = 0; i < 8; i++)
        init_job(&jobs[i], i);
    for (int i = 1; i < 8; i++)
        for (int j = i; j > 0 && run_job(&jobs[j - 1]) > run_job(&jobs[j]); j--)
            swap_bytes(&jobs[j - 1], &jobs[j], sizeof *jobs);
    for (int i = 0; i < 8; i++)
        printf("%d\n", run_job(&jobs[i]));
    return 0;
}
#endif
