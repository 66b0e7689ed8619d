// clone runs a function on a stack that the program supplies, in a new address space and then in the same one.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sched.h>
#include <sys/wait.h>

static int child_main(void *shared) {
    struct job local;
    init_job(&local, 1);
    int result = run_job(shared);
    *(struct job *)shared = local;
    return result;
}

int main(void) {
    const int flags[] = {SIGCHLD, SIGCHLD | CLONE_VM | CLONE_VFORK};
    for (int i = 0; i < 2; i++) {
        struct job job;
        init_job(&job, 0);
        char *stack = malloc(65536);
        int status;
        pid_t child = clone(child_main, stack + 65536, flags[i], &job);
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
        printf("%d %d\n", WEXITSTATUS(status), run_job(&job));
        free(stack);
    }
    return 0;
}
