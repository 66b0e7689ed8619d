// A busy child is stopped and continued many times, and its parent sees each change.
// RUN: %same-as-plain
#include "ordinary.h"
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t finished;

static void finish(int number) {
    finished = number;
}

int main(void) {
    signal(SIGTERM, finish);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(100);
        while (!finished) {
            struct job job;
            init_job(&job, 1);
            REQUIRE(run_job(&job) == 16);
        }
        return 7;
    }
    int status;
    for (int i = 0; i < 20; i++) {
        usleep(500);
        kill(child, SIGSTOP);
        REQUIRE(waitpid(child, &status, WUNTRACED) == child && WIFSTOPPED(status));
        kill(child, SIGCONT);
        REQUIRE(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    kill(child, SIGTERM);
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
    printf("%d\n", WEXITSTATUS(status));
    return 0;
}
