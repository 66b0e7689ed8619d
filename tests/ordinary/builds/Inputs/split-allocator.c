/* An allocator whose parts can be compiled into separate members of an archive, and a program that uses it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *carve(size_t alignment, size_t size);

#if defined(BASE)
static _Alignas(4096) char pool[1 << 20];
static size_t used;

void *carve(size_t alignment, size_t size) {
    size_t start = (used + alignment - 1) / alignment * alignment;
    used = start + size;
    return pool + start;
}

void *malloc(size_t size) {
    return carve(16, size);
}

void free(void *block) {
    (void)block;
}

void *realloc(void *block, size_t size) {
    return block ? memmove(malloc(size), block, size) : malloc(size);
}
#elif defined(CALLOC)
void *calloc(size_t count, size_t size) {
    return carve(16, count * size);
}
#elif defined(ALIGNED)
void *aligned_alloc(size_t alignment, size_t size) {
    return carve(alignment, size);
}
#else
int main(void) {
    char *volatile first = malloc(16);
    char *volatile second = calloc(1, 16);
    char *volatile third = aligned_alloc(16, 16);
    puts(second == first + 16 && third == second + 16 ? "own" : "libc's");
}
#endif
