// A struct with a callback is written to a pipe and read back, the way event loops hand work to themselves.
// RUN: %same-as-plain
#include "ordinary.h"
#include <unistd.h>

int main(void) {
    int ends[2];
    REQUIRE(pipe(ends) == 0);
    for (int i = 0; i < 3; i++) {
        struct job sent;
        init_job(&sent, i);
        REQUIRE(write(ends[1], &sent, sizeof sent) == sizeof sent);
    }
    close(ends[1]);
    struct job received;
    while (read(ends[0], &received, sizeof received) == sizeof received)
        printf("%d\n", run_job(&received));
    return 0;
}
