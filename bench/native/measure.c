// measure FILE COMMAND...: runs a command, and writes its wall time, CPU time and peak memory to FILE.
// Python cannot do this itself: a child's peak memory starts at the size of the process that forked it.
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

extern char **environ;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int fail(const char *subject, int error) {
    fprintf(stderr, "measure: %s: %s\n", subject, strerror(error));
    return 125;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return fail("usage: measure FILE COMMAND...", EINVAL);

    double start = now();
    pid_t child = 0;
    int error = posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ);
    if (error)
        return fail(argv[2], error);
    int status = 0;
    struct rusage usage;
    if (wait4(child, &status, 0, &usage) < 0)
        return fail("wait4", errno);
    double wall = now() - start;

    FILE *out = fopen(argv[1], "w");
    if (!out)
        return fail(argv[1], errno);
    int exit_code = WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
    fprintf(out, "%d %.9f %.6f %ld\n", exit_code, wall, seconds(usage.ru_utime) + seconds(usage.ru_stime),
            usage.ru_maxrss);
    return fclose(out) ? fail(argv[1], errno) : 0;
}
