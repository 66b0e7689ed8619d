/* The environment is libc's. Untrusted code sees a public copy, which is made again after each change that it makes. */
#include <string.h>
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
        published[index] = index < count ? lasting_text(environ[index]) : NULL;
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

int serve_setenv(const char *name, const char *value, int replaces) {
    return publish_environment(setenv(name, value, replaces));
}

int serve_unsetenv(const char *name) {
    return publish_environment(unsetenv(name));
}

int serve_putenv(char *setting) {
    char *equals = strchr(setting, '=');
    if (!equals)
        return serve_unsetenv(setting);
    *equals = 0;
    return serve_setenv(setting, equals + 1, true);
}

int serve_clearenv(void) {
    return publish_environment(clearenv());
}

PRIVATE_ENTRY(__bailey_public___errno_location, RETURNS_PUBLIC_WORD) int *find_errno(void) {
    return &current_thread()->public->error;
}
