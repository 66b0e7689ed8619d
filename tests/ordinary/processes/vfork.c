// A vfork child calls functions with buffers on its parent's stack, and leaves by exec or _exit without returning.
// RUN: %same-as-plain
#include "ordinary.h"
#include <sys/wait.h>
#include <unistd.h>

NOINLINE void become(const char *program, int n) {
    struct job jobs[500];
    init_job(&jobs[n % 500], n);
    execl(program, program, "-c", "exit 9", NULL);
    _exit(run_job(&jobs[n % 500]) & 0x7f);
}

int main(void) {
    struct job job;
    init_job(&job, 1);
    long total = 0;
    // The frames that the children abandon would come to 16 MB.
    for (int i = 0; i < 1000; i++) {
        pid_t child = vfork();
        if (child == 0)
            become(i % 100 ? "/no/such/program" : "/bin/sh", i);
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
        total += WEXITSTATUS(status) + run_job(&job);
    }
    printf("%ld\n", total);
    return 0;
}
