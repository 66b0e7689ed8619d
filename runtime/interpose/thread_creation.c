/* A new thread inherits the key register, so the creating thread closes its regions' keys during the call. */
#include <pthread.h>
#include <threads.h>

#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "isolation/isolation.h"

/* The arguments themselves may be in a vault, which libc could not then reach. Otherwise libc gets the caller's own
 * pointer, since programs rely on its being filled before the thread runs. */

INTERPOSER(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
           void *argument) {
    if (!anything_is_protected())
        return NEXT(pthread_create)(thread, attributes, run, argument);
    if (is_in_domain())
        return EPERM;
    pthread_t created = 0;
    pthread_t *place = is_protected((uintptr_t)thread, sizeof *thread) ? &created : thread;
    pthread_attr_t copy;
    if (is_protected((uintptr_t)attributes, sizeof *attributes)) {
        copy = *attributes;
        attributes = &copy;
    }
    isolation_withhold_rights();
    int error = NEXT(pthread_create)(place, attributes, run, argument);
    isolation_restore_rights();
    if (!error && place != thread)
        *thread = created;
    return error;
}

INTERPOSER(int, thrd_create, thrd_t *thread, thrd_start_t run, void *argument) {
    if (!anything_is_protected())
        return NEXT(thrd_create)(thread, run, argument);
    if (is_in_domain())
        return thrd_error;
    thrd_t created = 0;
    thrd_t *place = is_protected((uintptr_t)thread, sizeof *thread) ? &created : thread;
    isolation_withhold_rights();
    int result = NEXT(thrd_create)(place, run, argument);
    isolation_restore_rights();
    if (result == thrd_success && place != thread)
        *thread = created;
    return result;
}
