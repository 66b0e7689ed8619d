// Seeded allocations of every size in both heaps keep their contents.
// RUN: %alike -Wno-bailey-private-branch
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <errno.h>
#include <malloc.h>

enum { BLOCKS = 512, STEPS = 20000 };

static struct pair {
    unsigned char *public;
    BAILEY_PRIVATE unsigned char *private;
    size_t size;
} pairs[BLOCKS];

static void change(struct pair *pair) {
    size_t size = 1 + ((size_t)rand() % ((size_t)1 << (rand() % 17)));
    size_t kept = size < pair->size ? size : pair->size;
    unsigned char fill = (unsigned char)(pair - pairs);
    if (rand() % 2) {
        pair->public = realloc(pair->public, size);
        pair->private = realloc(pair->private, size);
    } else {
        size_t alignment = (size_t)8 << (rand() % 12);
        free(pair->public);
        free(pair->private);
        REQUIRE(posix_memalign((void **)&pair->public, alignment, size) == 0 && (size_t)pair->public % alignment == 0);
        pair->private = calloc(size, 1);
        REQUIRE(pair->private[0] == 0 && pair->private[size - 1] == 0);
        kept = 0;
    }
    REQUIRE(malloc_usable_size(pair->public) >= size);
    REQUIRE(!kept || (pair->public[0] == fill && pair->public[kept - 1] == fill));
    REQUIRE(memcmp(pair->public, pair->private, kept) == 0);
    memset(pair->public, fill, size);
    memset(pair->private, fill, size);
    pair->size = size;
}

int main(void) {
    srand(1);
    for (int step = 0; step < STEPS; step++)
        change(&pairs[rand() % BLOCKS]);
    static volatile size_t huge = SIZE_MAX / 2;
    static void *volatile block;
    REQUIRE(!(block = calloc(huge, 4)) && !(block = realloc(pairs[0].public, huge)));
    printf("%d\n", *(volatile int *)&errno == ENOMEM);
    return 0;
}
