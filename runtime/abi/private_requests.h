/* The requests that untrusted code may make of the kernel: those with no pointer inside their argument, which a portal
 * could not check. The compiler refuses the others where it sees them, and the portal always. */
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Netfilter's tables start here, and have pointers in them. */
#define FIRST_FILTER_OPTION 64

/* Only its driver knows what another request leads to. */
static inline bool is_plain_ioctl(unsigned request) {
    switch (request) {
    case FIONREAD:
    case FIONBIO:
    case FIOASYNC:
    case FIOCLEX:
    case FIONCLEX:
    case TIOCOUTQ:
    case TIOCGWINSZ:
    case TIOCSWINSZ:
    case TIOCGPGRP:
    case TIOCSPGRP:
    case TIOCSCTTY:
    case TIOCNOTTY:
    case TCGETS:
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
    case TCFLSH:
    case TCXONC:
    case TCSBRK:
    case TCSBRKP:
    case TIOCSBRK:
    case TIOCCBRK:
    case TIOCMGET:
    case TIOCMSET:
    case TIOCMBIS:
    case TIOCMBIC:
    case TIOCEXCL:
    case TIOCNXCL:
    case TIOCGSID:
    case TIOCGPTN:
    case TIOCSPTLCK:
    case TIOCPKT:
    case SIOCATMARK:
        return true;
    default:
        return false;
    }
}

static inline bool is_plain_socket_option(int level, int option) {
    switch (level) {
    case SOL_SOCKET:
        return option != SO_ATTACH_FILTER && option != SO_ATTACH_REUSEPORT_CBPF;
    case IPPROTO_TCP:
        return option != TCP_ZEROCOPY_RECEIVE;
    case IPPROTO_IP:
        return option < FIRST_FILTER_OPTION;
    case IPPROTO_IPV6:
        return option != FIRST_FILTER_OPTION;
    default:
        return level == IPPROTO_UDP;
    }
}
