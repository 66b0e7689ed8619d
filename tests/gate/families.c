// Every kind of descendant is followed, and callbacks that it inherits still work.
// RUN: %plain -I%support %s -o %t.plain && %bailey-cc -O2 -I%support %s -o %t
// RUN: %run --stats %t %t.plain 2>&1 | FileCheck %s
// RUN: %run --stats --gate=minimal %t.plain %t 2>&1 | FileCheck %s
// RUN: bash %S/Inputs/as-nobody.sh %bailey %t %t.plain $(dirname %bailey)/../lib/libbailey.so.2 -- \
// RUN:   './bailey run --stats ./%basename_t.tmp ./%basename_t.tmp.plain' 2>&1 | FileCheck %s
// CHECK: last
// CHECK: processes 23{{$}}
// CHECK: threads 28{{$}}
// CHECK: execs 4{{$}}
// CHECK: violations 0{{$}}
#include "ordinary.h"

#include <pthread.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static char *other_build[] = {NULL, "child", NULL};
static struct job job;

static void await(pid_t child) {
    int status = -1;
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void *fork_children(void *unused) {
    for (int turn = 0; turn < 5; turn++) {
        pid_t child = fork();
        if (child == 0)
            _exit(run_job(&job) != 16);
        await(child);
    }
    return unused;
}

static void *exec_from_thread(void *unused) {
    execl(other_build[0], other_build[0], "last", NULL);
    return unused;
}

int main(int argc, char **argv) {
    init_job(&job, 1);
    REQUIRE(argc == 2);
    if (!strchr(argv[1], '/'))
        return puts(argv[1]) < 0 || run_job(&job) != 16;
    other_build[0] = argv[1];

    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execv(other_build[0], other_build);
        _exit(1);
    }
    await(child);
    REQUIRE(posix_spawn(&child, other_build[0], NULL, NULL, other_build, environ) == 0);
    await(child);

    /* An ordinary user's monitor can no longer read this process, or its children. */
    REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
    pthread_t threads[4];
    for (size_t index = 0; index < COUNT(threads); index++)
        REQUIRE(pthread_create(&threads[index], NULL, fork_children, NULL) == 0);
    for (size_t index = 0; index < COUNT(threads); index++)
        REQUIRE(pthread_join(threads[index], NULL) == 0);

    REQUIRE(pthread_create(&threads[0], NULL, exec_from_thread, NULL) == 0);
    pthread_exit(NULL);
}
