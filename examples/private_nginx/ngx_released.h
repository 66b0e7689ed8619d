/* What nginx may ask of the system. It follows the system's headers in every file. */

#include <bailey/private.h>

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
