/* getopt works on copies of the lists, and its variables have public copies. */
#include <getopt.h>
#include <string.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(optarg);
LIBC_VARIABLE(optind);
LIBC_VARIABLE(opterr);
LIBC_VARIABLE(optopt);

#define NUMBER(name) (*(volatile int *)name##_variable.address)
/* If optind is moved in the middle of a group such as -abc, libc may read this far past the end. */
#define SPARE_ARGUMENTS 3

int __posix_getopt(int count, char *const *arguments, const char *letters);

void start_options(void) {
    place_variable(&optarg_variable, sizeof optarg);
    *(int *)place_variable(&optind_variable, sizeof optind) = optind;
    *(int *)place_variable(&opterr_variable, sizeof opterr) = opterr;
    *(int *)place_variable(&optopt_variable, sizeof optopt) = optopt;
}

static struct option *copy_options(const struct option *options) {
    size_t count = 0;
    while (options[count].name)
        count++;
    struct option *copy = calloc(count + 1, sizeof *copy);
    for (size_t index = 0; copy && index < count; index++) {
        copy[index] = READ_ONCE(options[index]);
        readable(copy[index].name, 1);
        writable(copy[index].flag, sizeof(int));
    }
    return copy;
}

static int next_option(int count, char **arguments, const char *letters, const struct option *options, int *found,
                       bool is_posix) {
    optind = NUMBER(optind);
    opterr = NUMBER(opterr);
    if (count < 1 || optind < 0 || optind > count)
        return -1;
    FREED char **copy = calloc((size_t)count + SPARE_ARGUMENTS, sizeof *copy);
    FREED struct option *options_copy = options ? copy_options(options) : NULL;
    if (!copy || (options && !options_copy))
        return failure(ENOMEM);
    for (int index = 0; index < count; index++)
        copy[index] = readable(READ_ONCE(arguments[index]), 1);
    int letter = options    ? getopt_long(count, copy, letters, options_copy, found)
                 : is_posix ? __posix_getopt(count, copy, letters)
                            : getopt(count, copy, letters);
    /* A list that needs no reordering may be constant. */
    for (int index = 0; index < count; index++)
        if (arguments[index] != copy[index])
            arguments[index] = copy[index];
    *(char **)optarg_variable.address = optarg;
    NUMBER(optind) = optind;
    NUMBER(optopt) = optopt;
    return letter;
}

int serve_getopt(int count, char **arguments, const char *letters) {
    return next_option(count, arguments, letters, NULL, NULL, false);
}

int serve___posix_getopt(int count, char **arguments, const char *letters) {
    return next_option(count, arguments, letters, NULL, NULL, true);
}

int serve_getopt_long(int count, char **arguments, const char *letters, const struct option *options, int *found) {
    return next_option(count, arguments, letters, options, found, false);
}
