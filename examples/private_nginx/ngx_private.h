/* Follows the system's headers in every file of nginx, all of whose data is private. */
#ifndef NGX_PRIVATE_H
#define NGX_PRIVATE_H

#include "trusted.h"

/* These get private names, descriptors and sizes, or fill private memory. None of them sends a buffer. */
BAILEY_RELEASE_TO(open, openat, close, read, pread, fcntl, ioctl, dup2, ftruncate, mmap, munmap);
BAILEY_RELEASE_TO(stat, lstat, fstat, fstatat, statfs, mkdir, chdir, chmod, chown, rename, unlink, utimes, realpath);
BAILEY_RELEASE_TO(opendir, readdir, closedir, glob, globfree);
BAILEY_RELEASE_TO(socket, socketpair, bind, listen, accept, accept4, shutdown, getsockname, getsockopt, setsockopt);
BAILEY_RELEASE_TO(epoll_create, epoll_ctl, epoll_wait, getaddrinfo, freeaddrinfo, gethostname, uname);
BAILEY_RELEASE_TO(kill, sigaction, sigemptyset, setitimer, usleep, sem_init, sem_destroy, sem_wait, sem_post);
BAILEY_RELEASE_TO(getpwnam, getgrnam, initgroups, setuid, setgid, setpriority, getrlimit, setrlimit, sched_setaffinity);
BAILEY_RELEASE_TO(localtime_r, gmtime_r, mktime, strftime, srandom, strerrordesc_np);

/* These go round TLS, need syscall or prctl, or mix the labels. */
#undef NGX_HAVE_SENDFILE
#undef NGX_HAVE_CAPABILITIES
#undef NGX_HAVE_PR_SET_DUMPABLE
#undef NGX_HAVE_PR_SET_KEEPCAPS
#undef NGX_HAVE_FIONREAD
#undef NGX_HAVE_POSIX_MEMALIGN
#undef NGX_HAVE_POSIX_FADVISE
#undef NGX_HAVE_DLOPEN

/* The system's own lead to public data. */
#define iovec ngx_private_iovec
#define msghdr ngx_private_msghdr
struct iovec {
    void *iov_base;
    size_t iov_len;
};
struct msghdr {
    void *msg_name, *msg_control;
    struct iovec *msg_iov;
    size_t msg_namelen, msg_controllen, msg_iovlen, msg_flags;
};
#undef CMSG_NXTHDR
#define CMSG_NXTHDR(message, header) NULL

/* Every connection has TLS. */
#define accept(...) tls_begin(accept(__VA_ARGS__))
#define accept4(...) tls_begin(accept4(__VA_ARGS__))
#define recv ngx_tls_recv
#define send ngx_tls_send
#define writev ngx_tls_writev

/* Every other way out fails. */
#define connect(...) ngx_refused()
#define sendto(...) ngx_refused()
#define sendmsg(...) ngx_refused()
#define recvmsg(...) ngx_refused()
#define sendfile(...) ngx_refused()
#define readv(...) ngx_refused()
#define pwrite(...) ngx_refused()
#define pwritev(...) ngx_refused()
#define execve(...) ngx_refused()

#define NGX_SIGNAL_PARAMETERS BAILEY_PUBLIC int signo, BAILEY_PUBLIC siginfo_t *siginfo, BAILEY_PUBLIC void *ucontext

#define environ ngx_private_environ
extern char **environ;

int ngx_refused(void);
ssize_t ngx_tls_recv(int descriptor, void *bytes, size_t size, int flags);
ssize_t ngx_tls_send(int descriptor, const void *bytes, size_t size, int flags);
ssize_t ngx_tls_writev(int descriptor, const struct iovec *vector, int count);
ssize_t ngx_write_encrypted(int descriptor, const char *bytes, size_t size);
char **ngx_private_list(BAILEY_PUBLIC char *const *list);

#endif
