// The program forks twice like a daemon, and the grandchild goes on using callbacks after both parents have exited.
// RUN: %same-as-plain
#include "ordinary.h"
#include <unistd.h>

int main(void) {
    struct job inherited, *later;
    init_job(&inherited, 1);
    int parents_alive[2];
    REQUIRE(pipe(parents_alive) == 0);
    if (fork() != 0)
        return 0;
    REQUIRE(setsid() > 0 && chdir("/") == 0);
    if (fork() != 0)
        exit(0);

    char byte;
    close(parents_alive[1]);
    REQUIRE(read(parents_alive[0], &byte, 1) == 0);
    later = malloc(1 << 24);
    init_job(later, 2);
    printf("%d %d\n", run_job(&inherited), run_job(later));
    return 0;
}
