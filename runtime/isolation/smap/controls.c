/* Every driver and protocol has requests of its own, and some hide pointers in their arguments. So only the families of
 * requests that are known are forwarded. */
#include <errno.h>
#include <linux/fs.h>
#include <linux/if_packet.h>
#include <linux/random.h>
#include <linux/seccomp.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include "isolation/smap/calls.h"
#include "isolation/smap/memory.h"

/* Terminals, and what any descriptor takes, such as FIONREAD. */
#define TERMINAL_REQUESTS 'T'
/* From this request number on, other drivers use the letter 'T' too. */
#define TERMINAL_REQUEST_LIMIT 0x80
/* The numbers that netfilter and its kind have taken among the options of IP. */
#define FIRST_FIREWALL_OPTION 64
#define FIRST_IPV6_OPTION_AFTER_FIREWALL 66

static bool is_flat_request(uint32_t request) {
    switch (request) {
    case FICLONE:
    case FICLONERANGE:
    case FIGETBSZ:
    case FS_IOC_GETFLAGS:
    case FS_IOC_SETFLAGS:
    case BLKGETSIZE64:
    case BLKSSZGET:
    case RNDGETENTCNT:
    case SIOCATMARK:
    case SIOCOUTQNSD:
    case SIOCGSTAMP_OLD:
    case SIOCGSTAMPNS_OLD:
    case SIOCGIFNAME:
    case SIOCGIFINDEX:
    case SIOCGIFTXQLEN:
        return true;
    default:
        /* The second range has an interface's flags, addresses and sizes. */
        return (_IOC_TYPE(request) == TERMINAL_REQUESTS && _IOC_NR(request) < TERMINAL_REQUEST_LIMIT) ||
               (request >= SIOCGIFFLAGS && request <= SIOCGIFHWADDR);
    }
}

static long list_interfaces(struct guest_call *call) {
    struct ifconf list;
    if (!copy_from_guest(call->cpu, &list, call->given[2], sizeof list))
        return -EFAULT;
    list.ifc_buf = (char *)screened(call->cpu, (long)list.ifc_buf);
    call->passed[2] = (long)&list;
    return forward(call) ?: copy_to_guest(call->cpu, call->given[2], &list.ifc_len, sizeof list.ifc_len) ? 0 : -EFAULT;
}

long forward_ioctl(struct guest_call *call) {
    uint32_t request = call->given[1];
    return request == SIOCGIFCONF ? list_interfaces(call) : is_flat_request(request) ? forward(call) : -ENOTTY;
}

static bool is_flat_option(int level, int name) {
    switch (level) {
    case SOL_IP:
        return name < FIRST_FIREWALL_OPTION;
    case SOL_IPV6:
        return name < FIRST_FIREWALL_OPTION || name >= FIRST_IPV6_OPTION_AFTER_FIREWALL;
    case SOL_TCP:
        return name != TCP_ZEROCOPY_RECEIVE;
    case SOL_PACKET:
        return name != PACKET_FANOUT_DATA;
    case SOL_SOCKET:
    case SOL_UDP:
    case SOL_ICMPV6:
    case SOL_RAW:
    case SOL_NETLINK:
    case SOL_TLS:
        return true;
    default:
        return false;
    }
}

long forward_socket_option(struct guest_call *call) {
    int level = (int)call->given[1], name = (int)call->given[2];
    if (call->number == SYS_setsockopt && level == SOL_SOCKET &&
        (name == SO_ATTACH_FILTER || name == SO_ATTACH_REUSEPORT_CBPF))
        return forward_with_filter(call, 3);
    return is_flat_option(level, name) ? forward(call) : -ENOPROTOOPT;
}

long forward_prctl(struct guest_call *call) {
    switch ((int)call->given[0]) {
    case PR_SET_SECCOMP:
        return call->given[1] == SECCOMP_MODE_FILTER ? forward_with_filter(call, 2) : -EINVAL;
    /* PR_SET_MM could point /proc/self/cmdline anywhere, and user dispatch would divert the host side's calls. */
    case PR_SET_MM:
    case PR_SET_SYSCALL_USER_DISPATCH:
        return -EINVAL;
    default:
        return forward(call);
    }
}
