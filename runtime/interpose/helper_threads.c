/* Calls for which libc may start a thread of its own. That thread would inherit the caller's open keys for its whole
 * life, and with them each vault that later gets one of the keys. */
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "isolation/isolation.h"
#include "process/domains.h"

/* Each takes at most four integers or pointers. */
#define STARTS_THREAD(name)                                                                                            \
    INTERPOSER(int, name, long first, long second, long third, long fourth) {                                          \
        bool has_rights = anything_is_protected() && !is_in_domain();                                                  \
        if (has_rights)                                                                                                \
            isolation_withhold_rights();                                                                               \
        int result = NEXT(name)(first, second, third, fourth);                                                         \
        if (has_rights)                                                                                                \
            isolation_restore_rights();                                                                                \
        return result;                                                                                                 \
    }

STARTS_THREAD(timer_create)
STARTS_THREAD(mq_notify)
STARTS_THREAD(aio_read)
STARTS_THREAD(aio_read64)
STARTS_THREAD(aio_write)
STARTS_THREAD(aio_write64)
STARTS_THREAD(aio_fsync)
STARTS_THREAD(aio_fsync64)
STARTS_THREAD(aio_cancel)
STARTS_THREAD(aio_cancel64)
STARTS_THREAD(lio_listio)
STARTS_THREAD(lio_listio64)

#ifndef BAILEY_STATIC
/* It would pull the name service into every static program. */
STARTS_THREAD(getaddrinfo_a)

/* The oldest version of each of these is another function, whose callers must not reach ours. */
#define ONLY_SINCE(name, version)                                                                                      \
    __asm__(".symver " #name ", " #name "@" version "\n.symver " #name ", " #name "@GLIBC_2.34, remove")
ONLY_SINCE(timer_create, "GLIBC_2.3.3");
ONLY_SINCE(lio_listio, "GLIBC_2.4");
ONLY_SINCE(lio_listio64, "GLIBC_2.4");
#endif
