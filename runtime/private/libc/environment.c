/* The environment is libc's. Untrusted code sees a public copy, which is made again after each change that it makes. */
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "private/entries.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(environ);
EXPORT extern
    __attribute__((alias("environ.bailey"))) struct bailey_private_variable environ_alias __asm__("__environ.bailey");
LIBC_VARIABLE(program_invocation_name);
LIBC_VARIABLE(program_invocation_short_name);

static char **published;

static size_t count_of(char *const *strings) {
    size_t count = 0;
    while (strings && strings[count])
        count++;
    return count;
}

/* The items lie end to end, as the kernel's strings do. */
char **public_list(char *const *items, size_t item_bytes) {
    size_t count = count_of(items);
    size_t size = (count + 1) * sizeof(char *);
    for (size_t index = 0; index < count; index++)
        size += item_bytes ?: strlen(items[index]) + 1;
    char **copy = lasting_block(size);
    char *next = (char *)(copy + count + 1);
    for (size_t index = 0; index < count; index++) {
        copy[index] = next;
        next = mempcpy(next, items[index], item_bytes ?: strlen(items[index]) + 1);
    }
    return copy;
}

char **public_environment(void) {
    return *(char ***)environ_variable.address;
}

char **replaced_environment(void) {
    char **list = public_environment();
    return list == published ? NULL : list;
}

/* The list stays in place while it fits, since main's third argument and a loop over `environ` may still lead to it. */
static int publish_environment(int result) {
    size_t count = count_of(environ);
    if (heap_block_size(published) <= count * sizeof(char *))
        published = lasting_block(((2 * count) + 1) * sizeof(char *));
    for (size_t index = 0; index <= count; index++)
        published[index] = index < count ? in_public(environ[index]) : NULL;
    *(char ***)environ_variable.address = published;
    return result;
}

void start_environment(void) {
    place_variable(&environ_variable, sizeof environ);
    publish_environment(0);
    *(char **)place_variable(&program_invocation_name_variable, sizeof(char *)) = lasting_text(program_invocation_name);
    *(char **)place_variable(&program_invocation_short_name_variable, sizeof(char *)) =
        lasting_text(program_invocation_short_name);
}

/* After an assignment to `environ`, libc gets a list of its own with the same strings. It may keep it for ever. */
static bool follow_assignment(void) {
    more_arguments list = (more_arguments)public_environment();
    if ((char **)list == published)
        return true;
    size_t count = 0;
    for (more_arguments each = list; each && next_argument(&each);)
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t index = 0; copy && index < count; index++)
        copy[index] = readable((const void *)next_argument(&list), 1);
    environ = copy ?: environ;
    return copy;
}

char *serve_getenv(const char *name) {
    more_arguments list = (more_arguments)public_environment();
    if ((char **)list == published)
        return in_public(getenv(name));
    size_t length = strlen(name);
    for (char *setting = NULL; list && length && (setting = readable((const void *)next_argument(&list), 1));)
        if (strncmp(setting, name, length) == 0 && setting[length] == '=')
            return setting + length + 1;
    return NULL;
}

char *serve_secure_getenv(const char *name) {
    return getauxval(AT_SECURE) ? NULL : serve_getenv(name);
}

int serve_setenv(const char *name, const char *value, int replaces) {
    return follow_assignment() ? publish_environment(setenv(name, value, replaces)) : -1;
}

int serve_unsetenv(const char *name) {
    return follow_assignment() ? publish_environment(unsetenv(name)) : -1;
}

/* The string stays the caller's, so a change to it changes the environment. */
int serve_putenv(char *setting) {
    return follow_assignment() ? publish_environment(putenv(setting)) : -1;
}

int serve_clearenv(void) {
    return publish_environment(clearenv());
}

PRIVATE_ENTRY(__bailey_public___errno_location, RETURNS_PUBLIC_WORD) int *find_errno(void) {
    return &current_thread()->public->error;
}
