#include "private/libc/texts.h"

#include <string.h>

#include "base/fatal.h"
#include "base/limits.h"
#include "private/threads.h"

#define BUCKETS 256

static struct lasting {
    const struct lasting *next;
    char *copy;
    size_t size;
} *buckets[BUCKETS];

void *lasting_block(size_t size) {
    void *block = heap_allocate_zeroed(IS_PUBLIC, size);
    if (!block)
        fatal("the public heap is full: -fbailey-private allows 4 GiB of memory in all");
    return block;
}

static char *copy_into(char *to, const char *text, size_t length) {
    memcpy(to, text, length);
    to[length] = 0;
    return to;
}

static void *trusted_block(size_t size) {
    void *block = malloc(size);
    if (!block)
        fatal_cannot_map(size, ENOMEM);
    return block;
}

void *lasting_copy(const void *bytes, size_t size) {
    size_t hash = 0;
    for (size_t index = 0; index < size; index++)
        hash = (hash * 31) + ((const unsigned char *)bytes)[index];
    struct lasting **bucket = &buckets[hash % BUCKETS];
    for (const struct lasting *known = __atomic_load_n(bucket, __ATOMIC_ACQUIRE); known; known = known->next)
        if (known->size == size && memcmp(known->copy, bytes, size) == 0)
            return known->copy;
    struct lasting *added = trusted_block(sizeof *added);
    *added = (struct lasting){NULL, memcpy(lasting_block(size), bytes, size), size};
    while (!__atomic_compare_exchange_n(bucket, (struct lasting **)&added->next, added, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED)) {
    }
    return added->copy;
}

char *lasting_text(const char *text) {
    return text ? lasting_copy(text, strlen(text) + 1) : NULL;
}

char *brief_text(const char *portal, const char *text) {
    if (!text)
        return NULL;
    struct brief_text *brief = current_thread()->brief_texts;
    while (brief->portal && brief->portal != portal && brief < &this_thread->brief_texts[BRIEF_TEXTS - 1])
        brief++;
    /* Callers often keep the earlier result, which libc overwrites in place. */
    size_t length = strlen(text);
    if (heap_block_size(brief->text) <= length) {
        heap_release(brief->text);
        brief->text = lasting_block(align_up(length + 1, 128));
    }
    brief->portal = portal;
    return copy_into(brief->text, text, length);
}

char *public_copy(const char *text) {
    if (!text)
        return NULL;
    size_t length = strlen(text);
    char *copy = heap_allocate(IS_PUBLIC, length + 1);
    if (!copy)
        errno = ENOMEM;
    return copy ? copy_into(copy, text, length) : NULL;
}

char *trusted_copy(const char *text) {
    if (!text)
        return NULL;
    size_t length = strlen(text);
    return copy_into(trusted_block(length + 1), text, length);
}
