/* Sends nginx's data, all of which is private, through TLS or the log's cipher. It follows the system's headers. */
#ifndef NGX_PRIVATE_H
#define NGX_PRIVATE_H

#include "trusted.h"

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
