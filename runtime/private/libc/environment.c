/* The environment is libc's, and untrusted code sees a public copy. Each follows the changes made to the other. */
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "base/fatal.h"
#include "private/entries.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

LIBC_VARIABLE(environ);
EXPORT extern
    __attribute__((alias("environ.bailey"))) struct bailey_private_variable environ_alias __asm__("__environ.bailey");
LIBC_VARIABLE(program_invocation_name);
LIBC_VARIABLE(program_invocation_short_name);

/* Where the public list goes when it outgrows its place. */
static char **spare;
/* What the public list held when libc's last agreed with it. */
static char **agreed;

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

static char **copy_of(char *const *list, size_t count) {
    char **copy = calloc(count + 1, sizeof *copy);
    if (!copy)
        fatal("no memory for a copy of the environment");
    return count ? memcpy((void *)copy, (const void *)list, count * sizeof *copy) : copy;
}

/* As in libc, a list that does not grow is changed in place, and any other is left for whoever has saved it. */
static int publish_environment(int result) {
    size_t count = count_of(environ);
    char **list = environ ? public_environment() : NULL;
    if (list && count <= count_of(agreed)) {
        writable((void *)list, (count + 1) * sizeof *list);
    } else if (environ) {
        if (heap_block_size(spare) <= count * sizeof *list)
            spare = lasting_block(((2 * count) + 1) * sizeof *list);
        list = spare;
    }
    char **settings = copy_of(environ, count);
    for (size_t index = 0; list && index <= count; index++) {
        settings[index] = index < count ? in_public(settings[index]) : NULL;
        /* The program's own list may be read-only. */
        if (list[index] != settings[index])
            list[index] = settings[index];
    }
    *(char ***)environ_variable.address = list;
    free((void *)agreed);
    agreed = settings;
    return result;
}

void start_environment(void) {
    place_variable(&environ_variable, sizeof environ);
    publish_environment(0);
    spare = NULL;
    *(char **)place_variable(&program_invocation_name_variable, sizeof(char *)) = lasting_text(program_invocation_name);
    *(char **)place_variable(&program_invocation_short_name_variable, sizeof(char *)) =
        lasting_text(program_invocation_short_name);
}

static bool has_changed(more_arguments list) {
    for (char *const *known = __atomic_load_n(&agreed, __ATOMIC_ACQUIRE);; known++) {
        const char *setting = list ? (const char *)next_argument(&list) : NULL;
        if (setting != *known || !setting)
            return setting != *known;
    }
}

/* libc gets a list of its own with the same strings. The old ones stay, since other threads may be reading them. */
void follow_environment(void) {
    more_arguments list = (more_arguments)public_environment();
    if (!has_changed(list))
        return;
    char **copy = checked_list(NULL, list);
    if (!copy)
        fatal("no memory for a copy of the environment");
    environ = copy;
    __atomic_store_n(&agreed, copy_of(copy, count_of(copy)), __ATOMIC_RELEASE);
}

char *serve_getenv(const char *name) {
    follow_environment();
    return in_public(getenv(name));
}

char *serve_secure_getenv(const char *name) {
    return getauxval(AT_SECURE) ? NULL : serve_getenv(name);
}

int serve_setenv(const char *name, const char *value, int replaces) {
    follow_environment();
    return publish_environment(setenv(name, value, replaces));
}

int serve_unsetenv(const char *name) {
    follow_environment();
    return publish_environment(unsetenv(name));
}

/* The string stays the caller's, so a change to it changes the environment. */
int serve_putenv(char *setting) {
    follow_environment();
    return publish_environment(putenv(setting));
}

int serve_clearenv(void) {
    return publish_environment(clearenv());
}

PRIVATE_ENTRY(__bailey_public___errno_location, RETURNS_PUBLIC_WORD) int *find_errno(void) {
    return &current_thread()->public->error;
}
