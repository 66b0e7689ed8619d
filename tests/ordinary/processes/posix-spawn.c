// posix_spawn starts a plain program, a hardened one, and one that does not exist.
// RUN: %same-as-plain
#include "ordinary.h"
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static void spawn(char *const *arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t child;
    int status = -1, error = posix_spawnp(&child, arguments[0], &actions, NULL, arguments, environ);
    if (error == 0)
        waitpid(child, &status, 0);
    dprintf(STDOUT_FILENO, "%s, status %d\n", strerror(error), status);
    posix_spawn_file_actions_destroy(&actions);
}

int main(int argc, char **argv) {
    struct job job;
    init_job(&job, argc);
    if (argc == 1) {
        spawn((char *[]){"sh", "-c", "echo from the shell >&2", NULL});
        spawn((char *[]){argv[0], "child", NULL});
        spawn((char *[]){"/no/such/program", NULL});
    }
    printf("%d\n", run_job(&job));
    return 0;
}
