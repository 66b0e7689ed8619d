// system runs commands, and they inherit no descriptor, blocked signal or variable that the plain build lacks.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/wait.h>

int main(void) {
    struct job job;
    init_job(&job, 1);
    REQUIRE(system("ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status; env | cut -d= -f1 | sort") == 0);
    printf("%d\n", WEXITSTATUS(system("exit 3")));
    printf("%d\n", WTERMSIG(system("kill -TERM $$")));
    printf("%d\n", run_job(&job));
    return 0;
}
