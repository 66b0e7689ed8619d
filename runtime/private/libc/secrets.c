/* Calls that make and keep secrets. Why one fails does not depend on the bytes, so both portals tell.
 * A private size or address counts as a branch. */
#include <sys/mman.h>
#include <sys/random.h>

#include "private/libc/serve.h"

static long telling_error(bool is_private, long result) {
    (void)is_private;
    if (result < 0)
        private_errno_in();
    return result;
}

long serve_getrandom(bool is_private, void *bytes, size_t size, unsigned flags) {
    return telling_error(is_private, getrandom(bytes, size, flags));
}

int serve_getentropy(bool is_private, void *bytes, size_t size) {
    return (int)telling_error(is_private, getentropy(bytes, size));
}

int serve_mlock(bool is_private, const void *start, size_t size) {
    return (int)telling_error(is_private, mlock(start, size));
}

int serve_munlock(bool is_private, const void *start, size_t size) {
    return (int)telling_error(is_private, munlock(start, size));
}
