// Input and output, by descriptor or by stream, passes the gate without being held, and behaves as libc's does.
// RUN: %bailey-cc -O2 %s -o %t && %bailey-cc -O2 -static %s -o %t.static && %plain -O2 %s -o %t.plain
// RUN: %t.plain %t.file > %t.expected
// RUN: %bailey run --stats -- %t %t.file 2> %t.stats | diff - %t.expected && FileCheck %s < %t.stats
// RUN: %bailey run --stats -- %t.static %t.file 2> %t.stats | diff - %t.expected && FileCheck %s < %t.stats
// RUN: %bailey run --stats --no-fast-path -- %t %t.file 2> %t.stats | diff - %t.expected
// RUN: FileCheck %s --check-prefix=HELD < %t.stats
// CHECK: held calls {{ *[0-9]{1,3}$}}
// HELD: held calls {{ *8[0-9]{3}$}}
#include "../support/ordinary.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>
#include <wchar.h>

enum { ROUNDS = 2000 };

static void by_descriptor(const char *path) {
    int file = open(path, O_RDWR | O_CREAT | O_TRUNC, 0600);
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(write(file, &round, sizeof round) == sizeof round);
    lseek(file, 0, SEEK_SET);
    for (int round = 0, found = 0; round < ROUNDS; round++)
        REQUIRE(read(file, &found, sizeof found) == sizeof found && found == round);
    REQUIRE(close(file) == 0);
    REQUIRE(close(file) == -1 && errno == EBADF);
}

static void by_stream(const char *path) {
    FILE *stream = fopen(path, "w+");
    REQUIRE(stream && setvbuf(stream, NULL, _IONBF, 0) == 0 && fseek(stream, 0, SEEK_SET) == 0);
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(fputc('a' + (round % 26), stream) != EOF);
    printf("wrote %ld\n", ftell(stream));
    REQUIRE(fseek(stream, -ROUNDS, SEEK_CUR) == 0);
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(fgetc(stream) == 'a' + (round % 26));
    REQUIRE(fgetc(stream) == EOF && feof(stream) && !ferror(stream));
    fclose(stream);

    stream = fopen(path, "w+");
    REQUIRE(stream && fwprintf(stream, L"wide %d", 1) > 0 && fseek(stream, 0, SEEK_SET) == 0);
    printf("wide %c\n", (char)fgetwc(stream));
    fclose(stream);
}

// The pipe takes a part of the write, and then no more.
static void with_errors(void) {
    static char bytes[1 << 20];
    int ends[2];
    REQUIRE(pipe2(ends, O_NONBLOCK) == 0);
    FILE *stream = fdopen(ends[1], "w");
    REQUIRE(stream);
    size_t written = fwrite(bytes, 1, sizeof bytes, stream);
    printf("%zu bytes, error %d, %m\n", written, ferror(stream));
    fclose(stream);
}

int main(int argc, char **argv) {
    by_descriptor(argv[1]);
    by_stream(argv[1]);
    with_errors();
}
