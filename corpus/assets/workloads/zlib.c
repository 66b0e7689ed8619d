// Round trips through zlib: large streams at three levels, then many small messages with a stream each.
#include "inputs.h"

#include <string.h>
#include <zlib.h>

enum { INPUT_SIZE = 1 << 20, CHUNK = 16384, MESSAGE = 1500 };

static unsigned char input[INPUT_SIZE], packed[2 * INPUT_SIZE], unpacked[INPUT_SIZE];

// Prose, with a stretch of binary records now and then.
static void fill_input(void) {
    for (size_t used = 0; used + 64 < INPUT_SIZE;) {
        if (used / CHUNK % 4 == 3) {
            uint32_t record[4] = {(uint32_t)used, next_random(256), 0, next_random(1 << 30)};
            memcpy(input + used, record, sizeof record);
            used += sizeof record;
        } else {
            used += (size_t)sprintf((char *)input + used, next_random(12) ? "%s " : "%s.\n", next_word());
        }
    }
}

static void pump(z_stream *stream, int (*step)(z_stream *, int), size_t size, int last_flush) {
    int status = Z_OK;
    while (size) {
        stream->avail_in = size < CHUNK ? (uInt)size : CHUNK;
        size -= stream->avail_in;
        status = step(stream, size ? Z_NO_FLUSH : last_flush);
    }
    require(status == Z_STREAM_END, "reaching the end of a stream");
}

static uLong round_trip(unsigned char *data, size_t size, int level, int window_bits) {
    z_stream packer = {.next_in = data, .next_out = packed, .avail_out = sizeof packed};
    require(deflateInit2(&packer, level, Z_DEFLATED, window_bits, 8, Z_DEFAULT_STRATEGY) == Z_OK, "deflateInit2");
    pump(&packer, deflate, size, Z_FINISH);
    deflateEnd(&packer);

    z_stream unpacker = {.next_in = packed, .next_out = unpacked, .avail_out = sizeof unpacked};
    require(inflateInit2(&unpacker, window_bits) == Z_OK, "inflateInit2");
    pump(&unpacker, inflate, packer.total_out, Z_NO_FLUSH);
    inflateEnd(&unpacker);

    require(unpacker.total_out == size && memcmp(data, unpacked, size) == 0, "the round trip");
    return crc32(0, packed, (uInt)packer.total_out);
}

int main(void) {
    const int gzip_wrapper = 16;
    fill_input();
    printf("fast %08lx\n", round_trip(input, INPUT_SIZE, 1, MAX_WBITS));
    printf("default %08lx\n", round_trip(input, INPUT_SIZE, 6, MAX_WBITS + gzip_wrapper));
    printf("best %08lx\n", round_trip(input, INPUT_SIZE / 2, 9, MAX_WBITS));
    uLong sum = 0;
    for (size_t start = 0; start + MESSAGE <= INPUT_SIZE; start += MESSAGE)
        sum += round_trip(input + start, MESSAGE, 6, MAX_WBITS);
    printf("messages %lx\n", sum);
}
