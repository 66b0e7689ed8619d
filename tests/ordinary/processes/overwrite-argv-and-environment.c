// The program writes its title over its arguments and environment, as nginx and redis do, and carries on.
// RUN: %same-as-plain
#include "Inputs/fresh-work.h"
#include <unistd.h>

int main(int argc, char **argv) {
    char *end = strchr(argv[argc - 1], '\0');
    for (char **variable = environ; *variable; variable++) {
        end = strchr(*variable, '\0');
        *variable = strdup(*variable);
    }
    memset(argv[0], '#', end - argv[0]);
    strcpy(argv[0], "worker");
    argv[1] = NULL;
    do_fresh_work();

    REQUIRE(clearenv() == 0 && environ == NULL);
    do_fresh_work();
    puts(argv[0]);
    return 0;
}
