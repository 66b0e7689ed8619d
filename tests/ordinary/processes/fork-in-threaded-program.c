// A thread forks while others are busy allocating and storing callbacks. The child uses callbacks and starts a thread.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool finished;

static void *churn(void *once) {
    do {
        struct job *job = malloc(sizeof *job);
        init_job(job, 1);
        job = realloc(job, 200000);
        REQUIRE(run_job(job) == 16);
        free(job);
    } while (!once && !finished);
    return NULL;
}

static void *fork_children(void *inherited) {
    for (int i = 0; i < 30; i++) {
        pid_t child = fork();
        if (child == 0) {
            pthread_t thread;
            REQUIRE(pthread_create(&thread, NULL, churn, "once") == 0);
            pthread_join(thread, NULL);
            int result = run_job(inherited);
            init_job(inherited, 2);
            _exit(result);
        }
        int status;
        REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status));
        printf("%d %d\n", WEXITSTATUS(status), run_job(inherited));
    }
    finished = 1;
    return NULL;
}

int main(void) {
    struct job job;
    init_job(&job, 4);
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        REQUIRE(pthread_create(&threads[i], NULL, i < 2 ? churn : fork_children, i < 2 ? NULL : &job) == 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
