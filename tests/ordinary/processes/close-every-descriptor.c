// The program closes every descriptor, reuses the low numbers, and forbids new ones. Nothing else writes to its files.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

int main(void) {
    const int kept = 100;
    REQUIRE(dup2(STDOUT_FILENO, kept) == kept);
    for (int fd = 0; fd < 1024; fd++)
        if (fd != kept)
            close(fd);
    for (int fd = 0; fd < 10; fd++)
        REQUIRE((fd == STDOUT_FILENO ? dup(kept) : open("data", O_RDWR | O_CREAT, 0600)) == fd);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    do_fresh_work();
    printf("%ld bytes in our file\n", (long)lseek(0, 0, SEEK_END));
    return 0;
}
