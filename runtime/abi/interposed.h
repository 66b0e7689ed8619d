/* The libc functions that libbailey stands in front of. The driver wraps them in a static link. */
#pragma once

/* clang-format off */
/* Each has an interposer that checks or notes the call, and then passes it on. */
#define FOR_EACH_PASSED_ON(X) \
    X(mmap) X(shmat) X(mprotect) X(pkey_mprotect) X(pkey_free) X(pkey_set) X(madvise) X(posix_madvise) \
    X(brk) X(sbrk) X(longjmp) X(_longjmp) X(siglongjmp) X(__longjmp_chk) X(timer_create) X(mq_notify) \
    X(aio_read) X(aio_read64) X(aio_write) X(aio_write64) X(aio_fsync) X(aio_fsync64) X(aio_cancel) X(aio_cancel64) \
    X(lio_listio) X(lio_listio64) \
    X(remap_file_pages) X(process_vm_readv) X(process_vm_writev) X(syscall) X(mlockall) \
    X(open) X(open64) X(__open_2) X(__open64_2) X(openat) X(openat64) X(__openat_2) X(__openat64_2) \
    X(creat) X(creat64) X(fopen) X(fopen64) X(freopen) X(freopen64) X(setmntent) \
    X(sigaction) X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) X(sigset) X(sigignore) \
    X(sigprocmask) X(pthread_sigmask) X(sigaltstack) X(pthread_create) X(thrd_create) X(pthread_exit) \
    X(munlockall) X(pthread_join) X(pthread_cancel) X(calloc) X(malloc_trim) FOR_EACH_RARE_ALLOCATION(X) \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_unlock) \
    X(socket) X(accept) X(accept4) X(dup) X(dup2) X(dup3) X(eventfd) X(epoll_create) X(epoll_create1) \
    X(timerfd_create) X(memfd_create) X(pipe) X(pipe2) X(socketpair) X(close) X(fcntl) X(fcntl64) \
    X(abort) X(__assert_fail) X(__stack_chk_fail) X(__chk_fail) X(gettext) X(dgettext) X(dcgettext) X(strerror) \
    X(read) X(readv) X(pread) X(pread64) X(write) X(writev) X(pwrite) X(pwrite64) X(recv) X(recvfrom) X(recvmsg) \
    X(recvmmsg) X(send) X(sendto) X(sendmsg) X(sendfile) X(sendfile64) X(connect) X(shutdown) X(setsockopt) \
    X(epoll_ctl) X(fsync) X(fdatasync) X(unlink) X(epoll_wait) X(epoll_pwait) \
    FOR_EACH_WITH_STATE(X) X(chroot) X(setuid) X(seteuid) X(setreuid) X(setresuid)
/* These keep state in libc, which a domain may not write. */
#define FOR_EACH_WITH_STATE(X) \
    X(__errno_location) X(localeconv) X(inet_ntoa) X(strtok) X(rand) X(random) X(srand) X(srandom) \
    X(mbtowc) X(mblen) X(wctomb) X(tzset) X(gmtime) X(gmtime_r) X(localtime) \
    X(localtime_r) X(mktime) X(timegm) X(asctime) X(ctime) X(ctime_r) X(strftime) X(setlocale) X(uselocale) X(__uselocale) \
    X(strerror_r) X(__xpg_strerror_r) X(strsignal)
/* A program's own allocator need not define these. */
#define FOR_EACH_RARE_ALLOCATION(X) \
    X(memalign) X(aligned_alloc) X(posix_memalign) X(valloc) X(pvalloc) X(malloc_usable_size)
/* Only in a dynamic program: see interpose/domains/. */
#define FOR_EACH_DYNAMIC_ONLY(X) \
    FOR_EACH_FOR_ANY_DOMAIN(X) \
    X(__memset_chk) X(__strcpy_chk) X(__stpcpy_chk) X(__strcat_chk) X(__strncpy_chk) X(__strncat_chk) \
    X(__read_chk) X(__recv_chk) X(__vsnprintf_chk) X(__vsprintf_chk)
#define FOR_EACH_FOR_ANY_DOMAIN(X) \
    X(getpwuid) X(getpwnam) X(getgrgid) X(getgrnam) X(getpwuid_r) X(getpwnam_r) X(getgrgid_r) X(getgrnam_r) \
    X(getservbyname) X(getservbyport) X(getprotobyname) X(getprotobynumber) \
    X(getservbyname_r) X(getservbyport_r) X(getprotobyname_r) X(getprotobynumber_r) \
    X(drand48) X(lrand48) X(mrand48) X(srand48) X(ecvt) X(fcvt) X(l64a) X(gai_strerror) X(hstrerror) \
    X(getaddrinfo) X(freeaddrinfo) X(getnameinfo) X(regerror)

/* These move the caller's objects: see interpose/movers.h. */
#define FOR_EACH_PLAIN_COPY(X) X(memcpy) X(memmove) X(mempcpy) X(bcopy)
#define FOR_EACH_COPY(X) \
    FOR_EACH_PLAIN_COPY(X) X(__mempcpy) X(memccpy) X(wmemcpy) X(wmemmove) X(wmempcpy) \
    X(__memcpy_chk) X(__memmove_chk) X(__mempcpy_chk) X(__wmemcpy_chk) X(__wmemmove_chk) X(__wmempcpy_chk)
#define FOR_EACH_WRAPPED_MOVER(X) \
    FOR_EACH_COPY(X) X(qsort) X(qsort_r) X(_obstack_newchunk) X(realloc) X(free) X(mremap) X(munmap)
/* clang-format on */

/* For the driver. The runtime refers only weakly to those in the second list, or it would pull in libc's malloc or
 * qsort beside a program's own. */
#define LISTED(name) #name " "
#define WRAPPED FOR_EACH_PASSED_ON(LISTED) FOR_EACH_WRAPPED_MOVER(LISTED) "malloc mmap64 arch_prctl"
#define WEAKLY_REFERENCED FOR_EACH_RARE_ALLOCATION(LISTED) "malloc_trim qsort_r"
