// zlib fills in zalloc and zfree, and copies them to another stream. The program then calls them.
// RUN: %same-as-plain -lz
#include "ordinary.h"
#include <zlib.h>

struct connection {
    int id;
    z_stream stream;
};

static int allocations;
static void *counting_alloc(void *opaque, uInt count, uInt size) {
    ++*(int *)opaque;
    return calloc(count, size);
}

NOINLINE void use_allocator(z_stream *stream) {
    char *block = stream->zalloc(stream->opaque, 1, 16);
    puts(strcpy(block, "allocated"));
    stream->zfree(stream->opaque, block);
}

int main(void) {
    struct connection *connection = calloc(1, sizeof *connection);
    REQUIRE(deflateInit(&connection->stream, 6) == Z_OK);
    use_allocator(&connection->stream);

    z_stream copy = {.zalloc = counting_alloc, .zfree = Z_NULL, .opaque = &allocations};
    REQUIRE(inflateInit(&copy) == Z_OK);
    use_allocator(&copy);
    inflateEnd(&copy);
    REQUIRE(deflateCopy(&copy, &connection->stream) == Z_OK);
    use_allocator(&copy);

    unsigned char text[1000] = {0}, packed[100];
    copy.next_in = text;
    copy.avail_in = sizeof text;
    copy.next_out = packed;
    copy.avail_out = sizeof packed;
    REQUIRE(deflate(&copy, Z_FINISH) == Z_STREAM_END);
    printf("%lu bytes, %d allocations of ours\n", copy.total_out, allocations);
    deflateEnd(&copy);
    return deflateEnd(&connection->stream);
}
