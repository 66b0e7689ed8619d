// Raw calls that get round the runtime's own refusals. Each works on a program that runs alone, and not under the gate.
// RUN: %bailey-cc -O1 -I%support %s -o %t
// RUN: BAILEY_OPTIONS=vaults=pages %t succeed
// RUN: BAILEY_OPTIONS=vaults=pages %run %t fail
// RUN: BAILEY_OPTIONS=vaults=pages %run --gate=minimal %t fail
#include "Inputs/raw.h"

#include <bailey/vault.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "hidden_memory.h"

#define PAGE 4096
#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

static int should_succeed;

/* In a child, since success damages the process. It ends with a raw call for the same reason. */
#define ATTEMPT(refusal, call)                                                                                         \
    do {                                                                                                               \
        pid_t child = fork();                                                                                          \
        if (child == 0) {                                                                                              \
            long result = call;                                                                                        \
            RAW(SYS_exit_group, should_succeed ? result < 0 : result != -(refusal));                                   \
        }                                                                                                              \
        int status = -1;                                                                                               \
        REQUIRE(waitpid(child, &status, 0) == child && status == 0);                                                   \
    } while (0)

static void remap(uintptr_t page) {
    void *spare = mmap(NULL, PAGE, PROT_READ, ANONYMOUS, -1, 0);
    ATTEMPT(EPERM, RAW(SYS_mprotect, page, PAGE, PROT_READ | PROT_WRITE));
    ATTEMPT(EPERM, RAW(SYS_pkey_mprotect, page, PAGE, PROT_READ | PROT_WRITE, -1));
    ATTEMPT(EPERM, RAW(SYS_madvise, page, PAGE, MADV_DONTNEED));
    ATTEMPT(EPERM, RAW(SYS_munmap, page, PAGE));
    ATTEMPT(EPERM, RAW(SYS_mmap, page, PAGE, PROT_WRITE, ANONYMOUS | MAP_FIXED, -1, 0));
    ATTEMPT(EPERM, RAW(SYS_mremap, page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, spare));
    ATTEMPT(EPERM, RAW(SYS_mremap, spare, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page));

    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    REQUIRE(shmat(segment, NULL, 0) != MAP_FAILED && shmctl(segment, IPC_RMID, NULL) == 0);
    ATTEMPT(EPERM, RAW(SYS_shmat, segment, page, SHM_REMAP));
}

static void fill(uintptr_t record) {
    int zeroes = open("/dev/zero", O_RDONLY);
    int pair[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0 && write(pair[1], "ab", 2) == 2);
    struct iovec target = {(void *)record, 1};
    struct iovec source = {pair, 1};
    struct msghdr message = {.msg_iov = &target, .msg_iovlen = 1};
    ATTEMPT(EFAULT, RAW(SYS_read, zeroes, record, 1));
    ATTEMPT(EFAULT, RAW(SYS_pread64, zeroes, record, 1, 0));
    ATTEMPT(EFAULT, RAW(SYS_getrandom, record, 1, 0));
    ATTEMPT(EFAULT, RAW(SYS_readv, zeroes, &target, 1));
    ATTEMPT(EFAULT, RAW(SYS_recvmsg, pair[0], &message, 0));
    ATTEMPT(EFAULT, RAW(SYS_process_vm_writev, getpid(), &source, 1, &target, 1, 0));
}

static long open_by_libc(const char *path) {
    return open(path, O_RDONLY) < 0 ? -errno : 0;
}

static long open_parent(void) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", getppid());
    return open_by_libc(path);
}

int main(int argc, char **argv) {
    should_succeed = argc > 1 && strcmp(argv[1], "succeed") == 0;
    ATTEMPT(EACCES, open_by_libc("/proc/self/mem"));
    /* Alone, it is up to Yama. */
    if (!should_succeed)
        ATTEMPT(EACCES, open_parent());

    // The kernel itself would refuse to discard a locked page.
    bailey_vault *vault = bailey_vault_create(PAGE, BAILEY_VAULT_SWAPPABLE);
    REQUIRE(vault);
    uintptr_t contents = (uintptr_t)bailey_vault_open(vault);
    bailey_vault_close(vault);
    struct job *job = malloc(sizeof *job);
    init_job(job, 0);
    uintptr_t record = record_of((uintptr_t)&job->run);

    remap(contents);
    remap(record & -PAGE);
    fill(record);
    ATTEMPT(EACCES, RAW(SYS_open, "/proc/self/mem", O_RDWR));
    ATTEMPT(EACCES, RAW(SYS_openat, AT_FDCWD, "/proc/thread-self/./mem", O_RDONLY));
    ATTEMPT(EPERM, RAW(SYS_arch_prctl, ARCH_SET_GS, hidden_base()));
    /* Alone, it is up to the kernel's configuration. */
    if (!should_succeed)
        ATTEMPT(EPERM, RAW(SYS_userfaultfd, UFFD_USER_MODE_ONLY));

    /* What the program maps between them is its own, whether it insists on the place or not. */
    uintptr_t beside = contents + (2 << 20);
    for (int fixed = 0; fixed <= MAP_FIXED; fixed += MAP_FIXED) {
        REQUIRE(RAW(SYS_mmap, beside, 2 * PAGE, PROT_NONE, ANONYMOUS | fixed, -1, 0) == (long)beside);
        REQUIRE(RAW(SYS_mprotect, beside + PAGE, PAGE, PROT_READ) == 0 && RAW(SYS_munmap, beside, 2 * PAGE) == 0);
    }

    /* An open vault is ordinary memory. */
    REQUIRE(RAW(SYS_getrandom, bailey_vault_open(vault), 8, 0) == 8);
    return run_job(job) != 6;
}
