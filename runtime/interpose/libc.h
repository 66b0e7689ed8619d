/* How the runtime stands in front of a libc function: by defining it first in a dynamic program, and through the
 * linker's --wrap in a static one. wrapped.txt gives the driver the names for that. */
#pragma once

#include <errno.h>

#include "process/loader.h"

static inline long fail_with(int error) {
    errno = error;
    return -1;
}

/* From the kernel's convention to libc's. */
static inline long libc_result(long result) {
    return result < 0 && result > -(long)PAGE_BYTES ? fail_with((int)-result) : result;
}

void find_next_functions(void);

#ifdef BAILEY_STATIC

/* Weak, so that a program's own --wrap still links. */
#define INTERPOSER(result, name, ...)                                                                                  \
    EXPORT __attribute__((weak)) result own_##name(__VA_ARGS__) __asm__("__wrap_" #name);                              \
    extern __typeof__(own_##name) __real_##name;                                                                       \
    result own_##name(__VA_ARGS__)
#define NEXT(name) __real_##name
/* Keeps the link from pulling in the real one for our sake. lld goes by how the plain name is referred to. The driver
 * has the same list, in static_link.rs. */
#define PRAGMA(text) _Pragma(#text)
#define WEAK_REAL(name)                                                                                                \
    PRAGMA(weak __real_##name)                                                                                         \
    __asm__(".weak " #name "\n.pushsection .text\n.reloc ., R_X86_64_NONE, " #name "\n.popsection")

#else

/* clang-format off */
#define FOR_EACH_INTERPOSED(X) \
    X(mmap) X(munmap) X(mremap) X(shmat) X(mprotect) \
    X(pkey_mprotect) X(pkey_free) X(pkey_set) X(madvise) X(posix_madvise) \
    X(remap_file_pages) X(process_vm_readv) X(process_vm_writev) X(syscall) X(open) \
    X(open64) X(__open_2) X(__open64_2) X(openat) X(openat64) \
    X(__openat_2) X(__openat64_2) X(creat) X(creat64) X(fopen) \
    X(fopen64) X(freopen) X(freopen64) X(setmntent) X(sigaction) \
    X(signal) X(bsd_signal) X(ssignal) X(sysv_signal) X(__sysv_signal) \
    X(sigset) X(sigignore) X(pthread_create) X(thrd_create) \
    X(calloc) X(memalign) X(aligned_alloc) X(valloc) X(pvalloc) X(posix_memalign) X(malloc_usable_size) \
    X(pthread_mutex_lock) X(pthread_mutex_trylock) X(pthread_mutex_timedlock) X(pthread_mutex_unlock) \
    X(pthread_rwlock_rdlock) X(pthread_rwlock_wrlock) X(pthread_rwlock_tryrdlock) X(pthread_rwlock_trywrlock) \
    X(pthread_rwlock_timedrdlock) X(pthread_rwlock_timedwrlock) X(pthread_rwlock_unlock) X(socket) X(accept) \
    X(accept4) X(dup) X(dup2) X(dup3) X(eventfd) X(epoll_create) X(epoll_create1) X(timerfd_create) \
    X(memfd_create) X(pipe) X(pipe2) X(socketpair) X(close) X(abort) X(__assert_fail) X(__stack_chk_fail) \
    X(__chk_fail) X(pthread_exit) X(sigprocmask) X(pthread_sigmask) X(sigaltstack) X(fcntl) X(fcntl64) \
    X(gettext) X(dgettext) X(dcgettext) X(strerror) X(__memset_chk) X(__strcpy_chk) X(__stpcpy_chk) X(__strcat_chk) \
    X(__strncpy_chk) X(__strncat_chk) X(__read_chk) X(__recv_chk) X(__vsnprintf_chk) X(__vsprintf_chk) \
    X(read) X(readv) X(pread) X(pread64) X(write) X(writev) X(pwrite) X(pwrite64) X(recv) X(recvfrom) X(recvmsg) \
    X(send) X(sendto) X(sendmsg) X(sendfile) X(sendfile64) X(connect) X(shutdown) X(setsockopt) X(epoll_ctl) \
    X(fsync) X(fdatasync) X(unlink) X(epoll_wait) X(epoll_pwait)
/* clang-format on */

#define NEXT_INDEX(name) NEXT_##name,
enum next_index { FOR_EACH_INTERPOSED(NEXT_INDEX) NEXT_COUNT };

extern __attribute__((visibility("hidden"))) void *next_functions[];
void *find_next_function(enum next_index index);

#define INTERPOSER(result, name, ...)                                                                                  \
    EXPORT result own_##name(__VA_ARGS__) __asm__(#name);                                                              \
    result own_##name(__VA_ARGS__)
/* The definition that ours hides, or a substitute until start-up has called find_next_functions. */
#define NEXT_OR(name, substitute) (next_functions[NEXT_##name] ?: (void *)(substitute))
#define NEXT(name) ((__typeof__(&own_##name))NEXT_OR(name, find_next_function(NEXT_##name)))

#endif
