// While a large program is rewritten, other processes' held calls go on, and the new process can be killed.
// RUN: %gcc -O2 %s -o %t && rm -rf %t.cache && %paths -- %t $(gcc -print-prog-name=cc1)
#include "paths.h"
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>

static int cache_entries(void) {
    char path[4096];
    snprintf(path, sizeof path, "%s/bailey", getenv("XDG_CACHE_HOME"));
    struct dirent **entries = NULL;
    return scandir(path, &entries, NULL, NULL);
}

int main(int count, char **arguments) {
    int ends[2], before = cache_entries();
    char byte = 0;
    REQUIRE(pipe2(ends, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0)
        _exit(execl(arguments[1], "cc1", "--version", (char *)NULL));
    close(ends[1]);
    REQUIRE(read(ends[0], &byte, 1) == 0);
    for (int round = 0; round < 100; round++)
        REQUIRE(CHECK_PATH() == 0);
    REQUIRE(kill(child, SIGKILL) == 0 && status_of(child) == 128 + SIGKILL);
    // The rewriting has yet to end.
    REQUIRE(cache_entries() == before);
    return 0;
}
