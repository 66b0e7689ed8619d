// A size that is given to syscall() may equal a protected address, and a negative count touches nothing.
// RUN: %same-as-plain --guard=stores --guard=all
#include "ordinary.h"
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

int main(int argc, char **argv) {
    char from[4] = "abc", to[4] = "";
    int file = memfd_create("sparse", 0), failures = 0;
    for (long size = 1L << 40; size < 1L << 47; size += 1L << 39)
        failures += syscall(SYS_ftruncate, file, size) != 0;
    swab(from, to, -argc);
    printf("%d %d %ld\n", failures, to[0], (long)readv(file, &(struct iovec){to, sizeof to}, -argc));
    return 0;
}
