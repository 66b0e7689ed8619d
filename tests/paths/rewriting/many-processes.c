// The monitor needs no descriptor for each process, and still reaches one that has closed itself to others meanwhile.
// RUN: %gcc -O2 %s -o %t && ulimit -n 64 && %paths -- %t
// RUN: test $(id -u) != 0 || setpriv --bounding-set=-all --inh-caps=-all %paths -- %t
#include "paths.h"
#include <sys/prctl.h>

enum { CHILDREN = 100 };

int main(void) {
    int ends[2];
    pid_t children[CHILDREN];
    REQUIRE(pipe(ends) == 0);
    for (int index = 0; index < CHILDREN; index++) {
        children[index] = fork();
        if (children[index] == 0) {
            char byte = 0;
            close(ends[1]);
            if (index < 3)
                prctl(PR_SET_DUMPABLE, 0);
            _exit(read(ends[0], &byte, 1) || CHECK_PATH());
        }
    }
    close(ends[1]);
    for (int index = 0; index < CHILDREN; index++)
        REQUIRE(status_of(children[index]) == 0);
    return 0;
}
