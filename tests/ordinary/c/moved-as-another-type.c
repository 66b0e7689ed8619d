// Structs with callbacks are copied and swapped as unrelated structs, as vectors, and in pieces of under a word.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"
#include <emmintrin.h>

struct block {
    uint64_t words[4];
};
struct quarters {
    long a, b, c, d;
};
typedef long long vector __attribute__((vector_size(16), aligned(8)));

NOINLINE void copy_block(struct block *to, const struct block *from) {
    *to = *from;
}
NOINLINE void as_block(void *to, void *from) {
    copy_block(to, from);
}
NOINLINE void swapped_as_struct(void *to, void *from) {
    struct quarters saved = *(struct quarters *)from;
    *(struct quarters *)from = *(struct quarters *)to;
    *(struct quarters *)to = saved;
}
NOINLINE void as_vectors(void *to, void *from) {
    ((vector *)to)[0] = ((vector *)from)[0];
    ((vector *)to)[1] = ((vector *)from)[1];
}
NOINLINE void by_intrinsics(void *to, void *from) {
    for (size_t done = 0; done < sizeof(struct job); done += sizeof(__m128i))
        _mm_storeu_si128((__m128i *)((char *)to + done), _mm_loadu_si128((const __m128i *)((char *)from + done)));
}
NOINLINE void in_small_pieces(void *to, void *from) {
    for (size_t done = 0; done < sizeof(struct job); done += 4)
        memcpy((char *)to + done, (char *)from + done, 4);
}

int main(void) {
    void (*const ways[])(void *, void *) = {as_block, swapped_as_struct, as_vectors, by_intrinsics, in_small_pieces};
    for (int way = 0; way < (int)COUNT(ways); way++) {
        struct job *jobs = malloc(2 * sizeof *jobs);
        init_job(&jobs[0], way);
        init_job(&jobs[1], way + 1);
        ways[way](&jobs[0], &jobs[1]);
        printf("%d %d\n", run_job(&jobs[0]), run_job(&jobs[1]));
        free(jobs);
    }
    return 0;
}
