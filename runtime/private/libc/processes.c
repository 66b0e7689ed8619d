/* Starting programs, and ending this one. */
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

/* A checked copy of `first`, if there is one, and the list. It ends with NULL. */
static char **copy_list(const char *first, more_arguments list) {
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
    char **replaced = replaced_environment();
    FREED char **arguments = copy_list(first, rest);
    FREED char **environment = replaced ? copy_list(NULL, (more_arguments)replaced) : NULL;
    if (!arguments || (replaced && !environment))
        return failure(ENOMEM);
    return start(path, arguments, environment ?: environ);
}

int serve_execve(const char *path, more_arguments arguments, more_arguments environment) {
    FREED char **arguments_copy = copy_list(NULL, arguments);
    FREED char **environment_copy = copy_list(NULL, environment);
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
