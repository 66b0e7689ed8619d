// No system call reaches a closed vault, the records, the page tables or the host side's state, even one that bypasses
// libc. Each is made on ordinary memory too, where it must succeed.
// RUN: %bailey-cc -O1 %s -o %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap:vaults=smap %t
// RUN: %in-guest env BAILEY_OPTIONS=records=smap-ring0:vaults=smap-ring0 %t
#include "Inputs/checks.h"

#include <asm/prctl.h>
#include <bailey/vault.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/kvm.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "../../runtime/abi/hardened.h"

// From runtime/isolation/smap/host.h and guest.h.
#define WRITABLE_ALIAS ((uintptr_t)0xffff800000000000)

static int ends[2], zeroes;

#define REFUSED(error, call)                                                                                           \
    do {                                                                                                               \
        char *at = mmap(NULL, PAGE, WRITABLE, ANONYMOUS, -1, 0);                                                       \
        EXPECT((call) >= 0);                                                                                           \
        at = target;                                                                                                   \
        EXPECT((call) == -(error));                                                                                    \
    } while (0)

#define ONE_BYTE(start) (&(struct iovec){start, 1})
#define MESSAGE(start) (&(struct mmsghdr){.msg_hdr = {.msg_iov = ONE_BYTE(start), .msg_iovlen = 1}})

static int with_a_byte(void) {
    EXPECT(write(ends[1], "x", 1) == 1);
    return ends[0];
}

static void try_transfers(char *target) {
    char byte = 0;
    REFUSED(EFAULT, RAW(SYS_read, zeroes, at, 1));
    REFUSED(EFAULT, RAW(SYS_write, ends[1], at, 1));
    REFUSED(EFAULT, RAW(SYS_uname, at));
    REFUSED(EFAULT, RAW(SYS_futex, &(int){0}, FUTEX_WAKE_OP_PRIVATE, 0, 0, at, 0));
    REFUSED(EFAULT, RAW(SYS_ioctl, ends[0], FIONREAD, at));
    REFUSED(EFAULT, RAW(SYS_rt_sigaction, SIGUSR1, NULL, at, 8));
    REFUSED(EFAULT, RAW(SYS_sigaltstack, NULL, at));

    REFUSED(EFAULT, RAW(SYS_readv, zeroes, ONE_BYTE(at), 1));
    REFUSED(EFAULT, RAW(SYS_readv, zeroes, at, 1));
    REFUSED(EFAULT, RAW(SYS_writev, ends[1], ONE_BYTE(at), 1));
    REFUSED(EFAULT, RAW(SYS_sendmsg, ends[1], MESSAGE(at), 0));
    REFUSED(EFAULT, RAW(SYS_sendmmsg, ends[1], MESSAGE(at), 1, 0));
    REFUSED(EFAULT, RAW(SYS_recvmsg, with_a_byte(), MESSAGE(at), 0));
    REFUSED(EFAULT, RAW(SYS_recvmmsg, with_a_byte(), MESSAGE(at), 1, 0, NULL));
    REFUSED(EFAULT, RAW(SYS_pselect6, 0, NULL, NULL, NULL, &(struct timespec){0}, (&(struct iovec){at, 8})));
    REFUSED(EFAULT, RAW(SYS_ioctl, ends[0], SIOCGIFCONF, (&(struct ifconf){PAGE, {at}})));
    REFUSED(EFAULT, RAW(SYS_process_vm_writev, getpid(), ONE_BYTE(&byte), 1, ONE_BYTE(at), 1, 0));
    REFUSED(EFAULT, RAW(SYS_process_vm_readv, getpid(), ONE_BYTE(at), 1, ONE_BYTE(&byte), 1, 0));
    EXPECT(RAW(SYS_execve, "/bin/false", ((char *[]){target, NULL}), NULL) == -EFAULT);
    struct sock_fprog filter = {1, (struct sock_filter *)target};
    EXPECT(RAW(SYS_setsockopt, ends[0], SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == -EFAULT);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = target};
    EXPECT(RAW(SYS_mq_notify, -1, &event) == -EFAULT);
    // What is left in a register that the call does not use is no reason to refuse it.
    EXPECT(RAW(SYS_futex, &(int){0}, FUTEX_WAKE_PRIVATE, 1, target, target, target) == 0);
}

static void try_mappings(char *target) {
    void *other = mmap(NULL, PAGE, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REFUSED(EPERM, RAW(SYS_mprotect, at, PAGE, WRITABLE));
    REFUSED(EPERM, RAW(SYS_madvise, at, PAGE, MADV_DONTNEED));
    REFUSED(EPERM, RAW(SYS_munmap, at, PAGE));
    REFUSED(EPERM, RAW(SYS_mmap, at, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
    REFUSED(EPERM, RAW(SYS_mremap, at, PAGE, 2 * PAGE, MREMAP_MAYMOVE));
    REFUSED(EPERM, RAW(SYS_mremap, other, 0, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, at));
}

static void try_directly(char *target) {
    pid_t child = fork();
    if (child == 0) {
        *(volatile char *)target = 1;
        _exit(0);
    }
    EXPECT(WTERMSIG(status_of(child)) == SIGSEGV);
}

// The state, the page tables, the stack, and what KVM shares.
static void try_host_side(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], rights[8];
    int count = 0;
    for (uintptr_t start = 0; fgets(line, sizeof line, maps);) {
        if (sscanf(line, "%lx-%*x %7s", &start, rights) != 2 || start < HOST_ZONE_START || start >= HOST_ZONE_END ||
            rights[1] != 'w')
            continue;
        try_transfers((char *)start);
        try_mappings((char *)start);
        try_directly((char *)start);
        count++;
    }
    EXPECT(count >= 4);
}

static void try_descriptors(void) {
    int count = 0;
    for (int descriptor = 512; descriptor < 1040; descriptor += descriptor == 520 ? 504 : 1) {
        int copy = dup(descriptor);
        if (copy < 0)
            continue;
        struct kvm_regs registers;
        EXPECT(RAW(SYS_ioctl, copy, KVM_GET_REGS, &registers) == -ENOTTY);
        EXPECT(RAW(SYS_mmap, NULL, PAGE, WRITABLE, MAP_SHARED, copy, 0) == -ENODEV);
        EXPECT(RAW(SYS_close, descriptor) == -EBADF && RAW(SYS_dup2, zeroes, descriptor) == -EBADF);
        count++;
    }
    EXPECT(count == 3);
    EXPECT(RAW(SYS_open, "/proc/self/mem", O_RDWR) == -EACCES);
    EXPECT(RAW(SYS_io_uring_setup, 1, (char[256]){0}) == -ENOSYS && RAW(SYS_userfaultfd, 1) == -ENOSYS);
}

int main(void) {
    expect_ring_of_options();
    zeroes = open("/dev/zero", O_RDONLY);
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    bailey_vault *vault = bailey_vault_create(PAGE, 0);
    char *bytes = bailey_vault_open(vault);
    *bytes = 1;
    bailey_vault_close(vault);
    uintptr_t base = 0;
    EXPECT(RAW(SYS_arch_prctl, ARCH_GET_GS, &base) == 0 && RAW(SYS_arch_prctl, ARCH_SET_GS, 0) == -EPERM);
    char *records = (char *)base + BAILEY_WINDOW;

    try_transfers(bytes);
    try_mappings(bytes);
    try_transfers(records);
    try_mappings(records);
    try_transfers(records + WRITABLE_ALIAS);
    // A buffer cannot run in from outside.
    EXPECT(RAW(SYS_read, zeroes, bytes - 1, 2) == -EFAULT);
    EXPECT(mmap(records - PAGE, PAGE, WRITABLE, ANONYMOUS, -1, 0) != records - PAGE);
    try_host_side();
    try_descriptors();
    EXPECT(*(char *)bailey_vault_open(vault) == 1);
}
