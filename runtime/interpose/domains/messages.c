/* Translating a message locks and fills libc's caches, which a domain may not write, and the C++ library translates
 * the text of its exceptions. Inside a domain messages stay as they are. */
#include <string.h>

#include "interpose/libc.h"
#include "process/domains.h"

INTERPOSER(const char *, gettext, const char *message) {
    return is_in_domain() ? message : NEXT(gettext)(message);
}

INTERPOSER(const char *, dgettext, const char *catalogue, const char *message) {
    return is_in_domain() ? message : NEXT(dgettext)(catalogue, message);
}

INTERPOSER(const char *, dcgettext, const char *catalogue, const char *message, int category) {
    return is_in_domain() ? message : NEXT(dcgettext)(catalogue, message, category);
}

INTERPOSER(const char *, strerror, int error) {
    return is_in_domain() ? strerrordesc_np(error) ?: "Unknown error" : NEXT(strerror)(error);
}
