/* malloc and its relatives, in the heap of either region. */
#include <string.h>

#include "private/entries.h"
#include "private/libc/serve.h"

static bool is_in_private(const void *block) {
    return !private_holds(IS_PUBLIC, block, 0);
}

static void *noting_failure(void *block, int error) {
    if (UNLIKELY(!block))
        this_thread->public->error = error;
    return block;
}

static _Noreturn void refuse_block(void) {
    refuse("was given what is not a live block of the public or private heap");
}

void *serve_malloc(bool is_private, size_t size) {
    return noting_failure(heap_allocate(is_private, size), ENOMEM);
}

void *serve_calloc(bool is_private, size_t count, size_t size) {
    return noting_failure(heap_allocate_zeroed(is_private, product(count, size)), ENOMEM);
}

/* Freeing copies nothing, so either portal takes a block of either region. */
void serve_free(bool is_private, void *block) {
    (void)is_private;
    if (block && UNLIKELY(!heap_release(block)))
        refuse_block();
}

void *serve_realloc(bool is_private, void *old, size_t size) {
    if (!old)
        return serve_malloc(is_private, size);
    size_t old_size = heap_block_size(old);
    if (!old_size)
        refuse_block();
    check_read(this_thread->visit, is_private, old, old_size);
    if (size && size <= old_size && (size > old_size / 2 || old_size == MALLOC_ALIGNMENT) &&
        is_in_private(old) == is_private)
        return old;
    void *block = NULL;
    if (size) {
        /* Room to spare keeps a large block that grows in small steps from being copied each time. */
        if (old_size > PAGE_BYTES && size > old_size && size < old_size + (old_size / 4))
            block = heap_allocate(is_private, old_size + (old_size / 4));
        block = block ?: serve_malloc(is_private, size);
        if (!block)
            return NULL;
        memcpy(block, old, smaller(size, old_size));
    }
    serve_free(is_private, old);
    return block;
}

void *serve_reallocarray(bool is_private, void *old, size_t count, size_t size) {
    return serve_realloc(is_private, old, product(count, size));
}

void *serve_memalign(bool is_private, size_t alignment, size_t size) {
    if (alignment <= MALLOC_ALIGNMENT)
        return serve_malloc(is_private, size);
    if (!is_power_of_two(alignment))
        return noting_failure(NULL, EINVAL);
    return noting_failure(heap_allocate_aligned(is_private, size, alignment), ENOMEM);
}
SAME_AS(serve_memalign) serve_aligned_alloc;

int serve_posix_memalign(void **result, size_t alignment, size_t size) {
    if (!is_power_of_two(alignment) || alignment < sizeof(void *))
        return EINVAL;
    void *block = heap_allocate_aligned(IS_PUBLIC, size, alignment);
    if (block)
        *result = block;
    return block ? 0 : ENOMEM;
}

char *serve_strndup(bool is_private, const char *text, size_t limit) {
    size_t length = strnlen(text, limit);
    char *copy = serve_malloc(is_private, length + 1);
    if (copy)
        *(char *)mempcpy(copy, text, length) = 0;
    return copy;
}

char *serve_strdup(bool is_private, const char *text) {
    return serve_strndup(is_private, text, BAILEY_REGION_BYTES);
}

/* A private copy of public text, whose length is no secret. */
static char *copy_to_private(struct visit visit, const char *text, size_t limit) {
    check_read(visit, IS_PUBLIC, text, limit != 0);
    current_thread()->visit = visit;
    char *copy = serve_strndup(IS_PRIVATE, text, limit);
    this_thread->visit.caller = 0;
    return copy;
}

PRIVATE_ENTRY(__bailey_private_strdup_of_public, RETURNS_PUBLIC_WORD) char *copy_text(const char *text) {
    return copy_to_private((struct visit){"strdup", CALLER}, text, BAILEY_REGION_BYTES);
}

PRIVATE_ENTRY(__bailey_private_strndup_of_public, RETURNS_PUBLIC_WORD) char *copy_part(const char *text, size_t limit) {
    return copy_to_private((struct visit){"strndup", CALLER}, text, limit);
}

size_t serve_malloc_usable_size(bool is_private, const void *block) {
    (void)is_private;
    return heap_block_size(block);
}
