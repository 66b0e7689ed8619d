/* libc indexes by what is in an mbstate_t, so it is always given a fresh one. Untrusted code's holds only the bytes of
 * an unfinished character, which is all the state that a locale's encoding has. */
#include <wchar.h>

#include "private/libc/serve.h"

#define UNFINISHED ((size_t)-2)

struct pending {
    uint8_t count; /* mbsinit reads this */
    char bytes[sizeof(mbstate_t) - 1];
};

size_t serve_mbrtowc(wchar_t *result, const char *text, size_t size, struct pending *state) {
    static struct pending own_state;
    state = state ?: &own_state;
    if (!text)
        return serve_mbrtowc(NULL, "", 1, state);
    struct pending next = READ_ONCE(*state);
    size_t kept = smaller(next.count, sizeof next.bytes);
    size_t total = kept;
    size_t used = UNFINISHED;
    /* One byte at a time, since `size` may reach past the end of the text. */
    while (used == UNFINISHED && total < sizeof next.bytes && total - kept < size) {
        next.bytes[total] = text[total - kept];
        used = mbrtowc(result, next.bytes, ++total, &(mbstate_t){0});
    }
    next.count = total;
    *state = used == UNFINISHED ? next : (struct pending){0};
    return used && used <= total ? total - kept : used;
}

size_t serve_mbrlen(const char *text, size_t size, struct pending *state) {
    static struct pending own_state;
    return serve_mbrtowc(NULL, text, size, state ?: &own_state);
}

size_t serve_wcrtomb(char *text, wchar_t character) {
    return wcrtomb(text, character, &(mbstate_t){0});
}
