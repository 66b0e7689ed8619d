// Children of fork, vfork, posix_spawn and system carry on their parent's path, and exec starts a new one.
// RUN: %every-build
#include "paths.h"
#include <signal.h>
#include <spawn.h>

static volatile pid_t forked_in_handler;

OPAQUE static pid_t fork_below(int depth) {
    return depth ? fork_below(depth - 1) + CHECK_PATH() : fork();
}

static void fork_in_handler(int number) {
    forked_in_handler = fork();
}

OPAQUE static void run_again(char *program) {
    execl(program, program, "again", (char *)NULL);
    _exit(1);
}

int main(int count, char **arguments) {
    if (count > 1)
        return 7 + CHECK_PATH();

    pid_t child = fork_below(5);
    if (!child)
        run_again(arguments[0]);
    REQUIRE(status_of(child) == 7);

    if (!(child = vfork()))
        run_again(arguments[0]);
    CHECK_PATH();
    REQUIRE(status_of(child) == 7);

    posix_spawn(&child, arguments[0], NULL, NULL, (char *[]){arguments[0], "again", NULL}, environ);
    REQUIRE(status_of(child) == 7);
    REQUIRE(system("echo from a shell") == 0);

    signal(SIGUSR1, fork_in_handler);
    raise(SIGUSR1);
    if (!forked_in_handler)
        return 5 + CHECK_PATH();
    REQUIRE(status_of(forked_in_handler) == 5);
    return CHECK_PATH();
}
