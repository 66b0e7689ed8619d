// A pool is reset and handed out again with no free, so that callbacks and text take turns at the same addresses.
// RUN: %same-as-plain
#include "ordinary.h"

struct pool {
    char *start, *next;
};

NOINLINE void *take(struct pool *pool, size_t size) {
    void *block = pool->next;
    pool->next += (size + 7) & ~(size_t)7;
    return block;
}

int main(void) {
    struct pool pool = {malloc(4096)};
    for (int request = 0; request < 20; request++) {
        pool.next = pool.start;
        char *text = take(&pool, 8 * (request % 7) + 8);
        memset(text, 'x', 8 * (request % 7) + 8);

        struct job *first = take(&pool, sizeof *first), *second = take(&pool, sizeof *second);
        init_job(first, request);
        *second = *first;
        struct job *optional = memset(take(&pool, sizeof *optional), 0, sizeof *optional);
        if (request % 2)
            optional->run = square;
        printf("%d %d\n", run_job(second), optional->run ? optional->run(3) : 0);
    }
    free(pool.start);
    return 0;
}
