/* Starting programs, and ending this one. */
#include <stdio.h>
#include <unistd.h>

#include "private/libc/serve.h"
#include "private/libc/start.h"

int serve_atexit(void (*function)(void)) {
    check_callback(this_thread->visit, function, NEEDS_MORE_THAN(0));
    return atexit(function);
}

/* A child on its parent's machine stack could overwrite the portal's frame. */
pid_t serve_vfork(void) {
    return fork();
}

char **checked_list(const char *first, more_arguments list) {
    size_t count = 0;
    for (more_arguments next = list; next && next_argument(&next);)
        count++;
    char **copy = calloc(count + 2, sizeof *copy);
    if (!copy)
        return NULL;
    copy[0] = (char *)first;
    for (size_t index = 0; index < count; index++)
        copy[index + (first != NULL)] = readable((const void *)next_argument(&list), 1);
    return copy;
}

typedef int starter(const char *path, char *const *arguments, char *const *environment);

static int start_program(starter *start, const char *path, const char *first, more_arguments rest) {
    follow_environment();
    FREED char **arguments = checked_list(first, rest);
    return arguments ? start(path, arguments, environ) : failure(ENOMEM);
}

int serve_system(const char *command) {
    follow_environment();
    return system(command); // NOLINT(bugprone-command-processor): it is what was asked for
}

FILE *serve_popen(const char *command, const char *mode) {
    follow_environment();
    return popen(command, mode); // NOLINT(bugprone-command-processor)
}

int serve_execve(const char *path, more_arguments arguments, more_arguments environment) {
    FREED char **arguments_copy = checked_list(NULL, arguments);
    FREED char **environment_copy = checked_list(NULL, environment);
    return arguments_copy && environment_copy ? execve(path, arguments_copy, environment_copy) : failure(ENOMEM);
}

int serve_execv(const char *path, more_arguments arguments) {
    return start_program(execve, path, NULL, arguments);
}

int serve_execvp(const char *name, more_arguments arguments) {
    return start_program(execvpe, name, NULL, arguments);
}

int serve_execl(const char *path, const char *first, more_arguments rest) {
    return start_program(execve, path, first, first ? rest : NULL);
}

int serve_execlp(const char *name, const char *first, more_arguments rest) {
    return start_program(execvpe, name, first, first ? rest : NULL);
}
