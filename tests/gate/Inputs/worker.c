/* Forks a child that calls through an inherited pointer, and prints who it is. */
#include "ordinary.h"

#include <sys/wait.h>
#include <unistd.h>

int main(void) {
    struct job job;
    init_job(&job, 1);
    if (fork() == 0)
        return printf("process %d, user %d: %d\n", getpid(), geteuid(), run_job(&job)) < 0;
    int status = -1;
    return wait(&status) < 0 || status != 0;
}
