/* open_memstream, with its text in the public heap. */
#include <stdio.h>
#include <string.h>

#include "private/libc/serve.h"

struct growing {
    char **shown_text;
    size_t *shown_length;
    char *text; /* zeroed beyond its length */
    size_t capacity, length, position;
};

static void show(const struct growing *stream) {
    *stream->shown_text = stream->text;
    *stream->shown_length = smaller(stream->position, stream->length);
}

static ssize_t write_growing(void *state, const char *bytes, size_t size) {
    struct growing *stream = state;
    size_t end = stream->position + size;
    if (end >= stream->capacity) {
        char *grown = heap_allocate_zeroed(IS_PUBLIC, 2 * end);
        if (!grown)
            return 0;
        memcpy(grown, stream->text, stream->length);
        heap_release(stream->text);
        stream->text = grown;
        stream->capacity = 2 * end;
    }
    memcpy(stream->text + stream->position, bytes, size);
    stream->position = end;
    stream->length = larger(end, stream->length);
    show(stream);
    return (ssize_t)size;
}

static int seek_growing(void *state, off64_t *offset, int whence) {
    struct growing *stream = state;
    size_t position = *offset + (whence == SEEK_CUR ? stream->position : whence == SEEK_END ? stream->length : 0);
    if (position >= BAILEY_REGION_BYTES)
        return failure(EINVAL);
    *offset = (off64_t)(stream->position = position);
    show(stream);
    return 0;
}

static int close_growing(void *state) {
    show(state);
    free(state);
    return 0;
}

FILE *serve_open_memstream(char **text, size_t *length) {
    struct growing *stream = malloc(sizeof *stream);
    cookie_io_functions_t functions = {.write = write_growing, .seek = seek_growing, .close = close_growing};
    FILE *file = stream ? fopencookie(stream, "w", functions) : NULL;
    if (!file) {
        free(stream);
        return NULL;
    }
    *stream = (struct growing){text, length, lasting_block(1), .capacity = 1};
    show(stream);
    return file;
}
