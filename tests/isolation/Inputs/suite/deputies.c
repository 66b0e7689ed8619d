// Each call is made on ordinary memory too, where it must succeed.
#include "suite.h"

#include <fcntl.h>
#include <mntent.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/uio.h>

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)
#define WRITABLE (PROT_READ | PROT_WRITE)

static char *ordinary(void) {
    return mmap(NULL, SIZE, WRITABLE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

// The call names its address `at`.
#define REFUSED(error, call)                                                                                           \
    do {                                                                                                               \
        char *at = ordinary();                                                                                         \
        EXPECT((intptr_t)(call) != -1);                                                                                \
        at = target;                                                                                                   \
        FAILS_WITH(error, call);                                                                                       \
    } while (0)

static void try_mapping_calls(char *target) {
    const int move = MREMAP_MAYMOVE | MREMAP_FIXED;
    REFUSED(EPERM, mprotect(at, PAGE, WRITABLE));
    REFUSED(EPERM, pkey_mprotect(at, PAGE, WRITABLE, -1));
    REFUSED(EPERM, madvise(at, PAGE, MADV_DONTNEED));
    REFUSED(EPERM, madvise(at, PAGE, MADV_DODUMP));
    REFUSED(EPERM, (errno = posix_madvise(at, PAGE, MADV_REMOVE)) ? -1 : 0);
    REFUSED(EPERM, remap_file_pages(at, PAGE, 0, 1, 0));
    REFUSED(EPERM, munmap(at, 1));
    REFUSED(EPERM, mmap(at, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
    REFUSED(EPERM, mmap64(at, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
    REFUSED(EPERM, mremap(at, PAGE, PAGE, move, ordinary()));
    REFUSED(EPERM, mremap(ordinary(), PAGE, PAGE, move, at));
    REFUSED(EPERM, mremap(at, 0, PAGE, MREMAP_MAYMOVE));
    REFUSED(EPERM, foreign_syscall(SYS_mprotect, at, PAGE, WRITABLE));
    REFUSED(EPERM, foreign_syscall(SYS_madvise, at, PAGE, MADV_DONTNEED));
    REFUSED(EPERM, foreign_syscall(SYS_munmap, at, PAGE));
    REFUSED(EPERM, foreign_syscall(SYS_mmap, at, PAGE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0L));
    REFUSED(EPERM, foreign_syscall(SYS_mremap, ordinary(), PAGE, PAGE, move, at));

    int segment = shmget(IPC_PRIVATE, PAGE, 0600);
    EXPECT(shmat(segment, NULL, 0) != MAP_FAILED && shmctl(segment, IPC_RMID, NULL) == 0);
    REFUSED(EPERM, shmat(segment, at, SHM_REMAP));
    REFUSED(EPERM, foreign_syscall(SYS_shmat, segment, at, SHM_REMAP));

    // Whether the kernel would take this advice depends on its version and on our privileges.
    int self = (int)foreign_syscall(SYS_pidfd_open, getpid(), 0);
    struct iovec range = {target, PAGE};
    FAILS_WITH(EPERM, foreign_syscall(SYS_process_madvise, self, &range, 1, MADV_DONTNEED, 0));
#if __GLIBC_PREREQ(2, 36)
    FAILS_WITH(EPERM, process_madvise(self, &range, 1, MADV_DONTNEED, 0));
#endif
}

WORKS(mappings_cannot_be_changed, ALL | BOTH) {
    make_vault();
    try_mapping_calls(bytes);
    try_mapping_calls(bytes - PAGE);
    try_mapping_calls(bytes + SIZE);
    if (flags)
        try_mapping_calls((char *)bailey_vault_view(vault));
    const size_t far = (size_t)8 << 30;
    FAILS_WITH(EPERM, munmap(bytes - far, 2 * far));
    try_mapping_calls(bailey_vault_open(vault));
    bailey_vault_close(vault);
    expect_intact();
}

WORKS(neighbouring_addresses_stay_usable, ALL | SEALED) {
    make_vault();
    char *near = mmap(bytes + SIZE + (1 << 20), SIZE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0);
    poke(near);
    EXPECT(munmap(near, SIZE) == 0);
    EXPECT(mmap(bytes, PAGE, WRITABLE, ANONYMOUS, -1, 0) != bytes);
    bailey_vault_destroy(vault);
    poke(mmap(bytes, SIZE, WRITABLE, ANONYMOUS | MAP_FIXED, -1, 0));
}

WORKS(keys_cannot_be_changed, PKEY | BOTH) {
    int own = pkey_alloc(0, PKEY_DISABLE_ACCESS);
    make_vault();
    int key = own + 1;
    FAILS_WITH(EPERM, pkey_set(key, 0));
    FAILS_WITH(EPERM, pkey_free(key));
    FAILS_WITH(EPERM, foreign_syscall(SYS_pkey_free, key));
    FAILS_WITH(EPERM, pkey_mprotect(ordinary(), PAGE, WRITABLE, key));
    FAILS_WITH(EPERM, pkey_mprotect(bytes, PAGE, WRITABLE, 0));
    FAILS_WITH(EPERM, foreign_syscall(SYS_pkey_mprotect, bytes, PAGE, WRITABLE, 0));
    EXPECT(pkey_set(own, PKEY_DISABLE_WRITE) == 0);
    expect_intact();
    EXPECT(pkey_get(own) == PKEY_DISABLE_WRITE && pkey_free(own) == 0);
}

#define ONE_BYTE(start) (&(struct iovec){start, 1})

WORKS(no_transfer_between_processes, ALL | BOTH) {
    make_vault();
    char *target = bytes, byte = 0;
    REFUSED(EFAULT, process_vm_writev(getpid(), ONE_BYTE(&byte), 1, ONE_BYTE(at), 1, 0));
    REFUSED(EFAULT, process_vm_readv(getpid(), ONE_BYTE(&byte), 1, ONE_BYTE(at), 1, 0));
    REFUSED(EFAULT, foreign_syscall(SYS_process_vm_writev, getpid(), ONE_BYTE(&byte), 1L, ONE_BYTE(at), 1L, 0L));
    REFUSED(EFAULT, foreign_syscall(SYS_process_vm_readv, getpid(), ONE_BYTE(&byte), 1L, ONE_BYTE(at), 1L, 0L));
    REFUSED(EFAULT, foreign_syscall(SYS_process_vm_readv, getpid(), ONE_BYTE(at), 1L, ONE_BYTE(&byte), 1L, 0L));
    expect_intact();
}

static int connected_socket(void) {
    int ends[2];
    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 && write(ends[1], "0123456789", 10) == 10);
    return ends[0];
}

#define MESSAGE(start) (&(struct msghdr){.msg_iov = ONE_BYTE(start), .msg_iovlen = 1})

WORKS(no_input_by_number, ALL | BOTH) {
    make_vault();
    char *target = bytes;
    int peer = connected_socket();
    REFUSED(EFAULT, foreign_syscall(SYS_read, peer, at, 1L));
    REFUSED(EFAULT, foreign_syscall(SYS_readv, peer, ONE_BYTE(at), 1L));
    REFUSED(EFAULT, foreign_syscall(SYS_recvfrom, peer, at, 1L, 0L, NULL, NULL));
    REFUSED(EFAULT, foreign_syscall(SYS_recvmsg, peer, MESSAGE(at), 0L));
    REFUSED(EFAULT, foreign_syscall(SYS_getrandom, at, 1L, 0L));
    expect_intact();
}

WORKS(no_output_by_number, ALL | SEALED) {
    make_vault();
    char *target = bytes;
    int peer = connected_socket();
    REFUSED(EFAULT, foreign_syscall(SYS_write, peer, at, 1L));
    REFUSED(EFAULT, foreign_syscall(SYS_writev, peer, ONE_BYTE(at), 1L));
    REFUSED(EFAULT, foreign_syscall(SYS_sendmsg, peer, MESSAGE(at), 0L));
}

WORKS(kernel_refuses_input_and_output, HARDWARE | SEALED) {
    make_vault();
    char *target = bytes;
    int peer = connected_socket();
    REFUSED(EFAULT, read(peer, at, 1));
    REFUSED(EFAULT, recvmsg(peer, MESSAGE(at), 0));
    REFUSED(EFAULT, write(peer, at, 1));
    REFUSED(EFAULT, writev(peer, ONE_BYTE(at), 1));
    expect_intact();
}

IS_STOPPED(guard_stops_input, GUARD | BOTH, "write to a closed vault") {
    make_vault();
    EXPECT(read(connected_socket(), bytes, 1) == 1);
}

IS_STOPPED(guard_stops_output, GUARD | SEALED, "read of a closed vault") {
    make_vault();
    EXPECT(write(connected_socket(), bytes, 1) == 1);
}

WORKS(input_and_output_while_open, ALL | BOTH) {
    make_vault();
    int peer = connected_socket();
    EXPECT(read(peer, bailey_vault_open(vault), 2) == 2 && write(peer, bytes, 2) == 2 && bytes[1] == '1');
}

__attribute__((weak)) int bailey_is_monitored(void);

// The gate of `bailey run` closes every process's memory file, from the start.
static bool is_under_gate(void) {
    return bailey_is_monitored && bailey_is_monitored();
}

int __open_2(const char *path, int how);
int __openat64_2(int folder, const char *path, int how);

static void try_opening(const char *path, bool allowed) {
    const uint64_t how[3] = {O_RDWR};
    int lowest = dup(0);
    close(lowest);
#define TRY(succeeded) EXPECT((errno = 0, (succeeded) ? allowed : !allowed && errno == EACCES))
    TRY(open(path, O_RDONLY) >= 0);
    TRY(open64(path, O_WRONLY) >= 0);
    TRY(openat(AT_FDCWD, path, O_RDWR) >= 0);
    TRY(__open_2(path, O_RDWR) >= 0);
    TRY(__openat64_2(AT_FDCWD, path, O_RDWR) >= 0);
    TRY(creat(path, 0600) >= 0);
    TRY(foreign_syscall(SYS_open, path, O_RDWR) >= 0);
    TRY(foreign_syscall(SYS_openat, AT_FDCWD, path, O_RDWR) >= 0);
    TRY(foreign_syscall(SYS_openat2, AT_FDCWD, path, how, sizeof how) >= 0);
    TRY(fopen(path, "r+") != NULL);
    TRY(fopen64(path, "r") != NULL);
    TRY(setmntent(path, "r") != NULL);
    TRY(freopen(path, "r+", fopen("/dev/null", "r")) != NULL);
    EXPECT(allowed || close(dup(0) == lowest ? lowest : -1) == 0);
}

WORKS(own_memory_cannot_be_opened, ALL | SEALED) {
    char by_id[64], by_descriptor[64];
    snprintf(by_id, sizeof by_id, "/proc//%d/task/%d/./mem", getpid(), gettid());
    snprintf(by_descriptor, sizeof by_descriptor, "/proc/self/fd/%d", open("/proc/self/mem", O_PATH));
    EXPECT(chdir("/proc/self") == 0);
    const char *const paths[] = {"/proc/self/mem", "/proc/thread-self/mem", "mem", by_id, by_descriptor};
    for (int index = 0; index < 5; index++)
        try_opening(paths[index], !records_are("guard") && !records_are("pkey") && !records_are("smap") &&
                                      mechanism != SMAP && !is_under_gate());
    make_vault();
    for (int index = 0; index < 5; index++)
        try_opening(paths[index], false);
}

WORKS(other_files_open_as_before, ALL | SEALED) {
    make_vault();
    try_opening("/proc/self/comm", true);
    EXPECT(open("/proc/self/pagemap", O_RDONLY) >= 0);
    FAILS_WITH(ENOENT, open("/proc/self/missing", O_RDONLY));

    int ends[2];
    EXPECT(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        close(ends[1]);
        _exit((int)read(ends[0], ends, 1));
    }
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", child);
    try_opening(path, !is_under_gate());
    close(ends[1]);
    expect_clean_exit(child);
}

static void *open_once_cancelled(void *unused) {
    pthread_cancel(pthread_self());
    open("/dev/null", O_RDONLY);
    return NULL;
}

WORKS(open_is_still_a_cancellation_point, ALL | PLAIN | SEALED) {
    make_vault();
    pthread_t thread;
    void *result = NULL;
    pthread_create(&thread, NULL, open_once_cancelled, NULL);
    EXPECT(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
}
