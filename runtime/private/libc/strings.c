/* String functions that keep a pointer between calls, or may return one of libc's own. */
#include <libgen.h>
#include <string.h>

#include "private/libc/serve.h"

char *serve_strtok_r(bool is_private, char *text, const char *separators, char **saved) {
    text = text ?: READ_ONCE(*saved);
    check_write(this_thread->visit, is_private, text, 1);
    char *rest = NULL;
    char *token = text ? strtok_r(text, separators, &rest) : NULL;
    *saved = rest;
    return token;
}

/* It has no private portal, since nothing would tell a later call that it goes on in a private string. */
char *serve_strtok(char *text, const char *separators) {
    static char *saved;
    return serve_strtok_r(false, text, separators, &saved);
}

char *serve_strsep(char **saved, const char *separators) {
    char *rest = writable(READ_ONCE(*saved), 1);
    char *token = strsep(&rest, separators);
    *saved = rest;
    return token;
}

char *serve___xpg_basename(char *path) {
    return in_public(__xpg_basename(path));
}

char *serve_dirname(char *path) {
    return in_public(dirname(path));
}

/* Each unknown number has its own text, so keeping those for ever could fill the heap. */
char *serve_strerror(int error) {
    return strerrordesc_np(error) ? lasting_text(strerror(error)) : brief_text("strerror", strerror(error));
}

char *serve_strerror_r(int error, char *buffer, size_t size) {
    char *text = strerror_r(error, buffer, size);
    return text == buffer ? buffer : lasting_text(text);
}
