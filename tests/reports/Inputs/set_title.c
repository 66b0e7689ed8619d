// Takes over the strings of the arguments and the environment, as setproctitle does.
#include "ordinary.h"

int main(int argc, char **argv, char **environment) {
    char *end = argv[0];
    for (char **string = argv; string < argv + argc; string++)
        end += strlen(*string) + 1;
    for (char **string = environment; *string; string++) {
        REQUIRE(*string == end);
        end += strlen(*string) + 1;
    }
    memset(argv[0], 0, end - argv[0]);
    return puts("titled") < 0;
}
