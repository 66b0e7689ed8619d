// Each shape of row in the table of libc's functions is checked, and so are functions that have no row.
// RUN: %vault-scenarios -O0 -lm
// RUN: %vault-scenarios -O2 -lm
// RUN: %vault-scenarios -O2 -lm -D_FORTIFY_SOURCE=3 -D_FILE_OFFSET_BITS=64
#define _GNU_SOURCE 1
#include "Inputs/scenarios.h"

#include <aio.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>
#include <wchar.h>

static FILE *input(void) {
    return fmemopen("a line\n", 7, "r");
}
static int compare(const void *first, const void *second) {
    return first < second ? 1 : -1;
}
static void *do_nothing(void *argument) {
    return argument;
}

// Lengths.
WRITES(mempcpy) {
    KEEP(mempcpy(vault, "other", unknown(5)));
}
WRITES(explicit_bzero) {
    explicit_bzero(vault, 4);
}
WRITES(wmemset) {
    wmemset((wchar_t *)vault, L'x', unknown(4));
}
WRITES(strncpy) {
    strncpy(vault, UNKNOWN("other"), unknown(8));
}
WRITES(fread) {
    KEEP(fread(vault, 2, unknown(2), input()));
}
WRITES(fgets) {
    KEEP(fgets(vault, (int)unknown(8), input()));
}
WRITES(read) {
    KEEP(read(ready_socket(), vault, unknown(8)));
}
WRITES(pread) {
    KEEP(pread(open("/dev/zero", O_RDONLY), vault, 8, 0));
}
WRITES(recv) {
    KEEP(recv(ready_socket(), vault, 8, 0));
}
WRITES(qsort) {
    qsort(vault, 4, 1, compare);
}
WRITES(fmemopen) {
    fclose(fmemopen(vault, 8, "w+"));
}
WRITES(checked_variant) {
    __builtin___strcpy_chk(vault, UNKNOWN("other"), unknown(8));
}
READS(write) {
    require(write(ready_socket(), vault, 8) == 8);
}
READS(fwrite) {
    require(fwrite(vault, 1, unknown(8), fopen("/dev/null", "w")) == 8);
}
READS(memcmp) {
    KEEP(memcmp(UNKNOWN("1234"), vault, unknown(4)) == 0);
}
READS(fmemopen_to_read) {
    require(fgetc(fmemopen(vault, 8, "r")) == '1');
}

// Starts, by the table or by the prototype.
WRITES(strcpy) {
    strcpy(vault, UNKNOWN("other"));
}
WRITES(strtok) {
    KEEP(strtok(vault, " "));
}
WRITES(stat) {
    stat("/", (struct stat *)vault);
}
WRITES(clock_gettime) {
    clock_gettime(CLOCK_REALTIME, (struct timespec *)vault);
}
WRITES(strftime) {
    strftime(vault, 16, "%Y", &(struct tm){.tm_year = 100});
}
WRITES(end_pointer) {
    KEEP(strtol(UNKNOWN("12"), (char **)vault, 10));
}
WRITES(frexp) {
    KEEP(frexp((double)unknown(8), (int *)vault));
}
WRITES(remquo) {
    KEEP(remquo((double)unknown(8), 3, (int *)vault));
}
WRITES(socket_address) {
    getsockname(ready_socket(), (struct sockaddr *)vault, &(socklen_t){16});
}
WRITES(old_action) {
    sigaction(SIGUSR1, NULL, (struct sigaction *)vault);
}
WRITES(thread_handle) {
    pthread_create((pthread_t *)vault, NULL, do_nothing, NULL);
}
WRITES(mutex) {
    pthread_mutex_lock((pthread_mutex_t *)(vault + 64));
}
WRITES_LATER(stream) {
    FILE *copy = memcpy(vault, stdin, sizeof *stdin); // NOLINT(bugprone-non-copyable-objects)
    copy->_flags |= _IO_EOF_SEEN;
    close_midway();
    clearerr_unlocked(copy);
}
READS(strlen) {
    require(strlen(vault) == sizeof VAULT_TEXT - 1);
}
READS(path) {
    require(open(vault, O_RDONLY) < 0);
}
READS(atoi) {
    require(atoi(vault) == 1234);
}

// Buffers that an argument leads to.
static struct iovec *vectors(char *second) {
    static char first[2];
    static struct iovec both[2];
    both[0] = (struct iovec){first, sizeof first};
    both[1] = (struct iovec){second, 4};
    return both;
}
WRITES(readv) {
    KEEP(readv(ready_socket(), vectors(vault), 2));
}
WRITES(recvmsg) {
    recvmsg(ready_socket(), &(struct msghdr){.msg_iov = vectors(vault), .msg_iovlen = 2}, 0);
}
WRITES(recvmmsg) {
    int socket = ready_socket();
    struct mmsghdr messages[2] = {{{.msg_iov = vectors(vault), .msg_iovlen = 2}, 0}};
    recvmmsg(socket, messages, 2, MSG_DONTWAIT, NULL);
}
WRITES(getline) {
    KEEP(getline(&vault, &(size_t){64}, input()));
}
WRITES(strtok_r) {
    KEEP(strtok_r(NULL, " ", &vault));
}
WRITES(strsep) {
    KEEP(strsep(&vault, " "));
}
WRITES(iconv) {
    iconv(iconv_open("UTF-8", "ASCII"), &(char *){"text"}, &(size_t){4}, &vault, &(size_t){8});
}
WRITES(aio_read) {
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY), .aio_buf = vault, .aio_nbytes = 4};
    require(aio_read(&request) == 0);
    while (aio_error(&request) == EINPROGRESS)
        aio_suspend(&(const struct aiocb *){&request}, 1, NULL);
}
READS(writev) {
    require(writev(ready_socket(), vectors(vault), 2) == 6);
}
READS(sendmsg) {
    require(sendmsg(ready_socket(), &(struct msghdr){.msg_iov = vectors(vault), .msg_iovlen = 2}, 0) == 6);
}
READS(arguments) {
    posix_spawn(&(pid_t){0}, "/bin/true", NULL, NULL, (char *[]){"true", vault, NULL}, (char *[]){NULL});
}

// Variable arguments.
WRITES(ioctl) {
    ioctl(ready_socket(), FIONREAD, vault);
}
WRITES(fcntl) {
    fcntl(ready_socket(), F_GETOWN_EX, vault);
}
WRITES(prctl) {
    prctl(PR_GET_NAME, (unsigned long)vault);
}
WRITES(system_call) {
    syscall(SYS_uname, vault);
}
// The runtime refuses these two for unguarded code too.
#ifdef __BAILEY__
WRITES(system_call_with_vectors) {
    syscall(SYS_readv, ready_socket(), vectors(vault), 2);
}
READS(system_call_that_reads) {
    require(syscall(SYS_write, ready_socket(), vault, 8) == 8);
}
#endif

// Pointers to functions.
WRITES(pointer_to_memcpy) {
    UNKNOWN(memcpy)(vault, "other", 5);
}
WRITES(pointer_to_read) {
    UNKNOWN(read)(ready_socket(), vault, 8);
}
WRITES(pointer_to_unlisted) {
    UNKNOWN(time)((time_t *)vault);
}
WRITES(pointer_to_ioctl) {
    UNKNOWN(ioctl)(ready_socket(), FIONREAD, vault);
}
WRITES(table_of_pointers) {
    static ssize_t (*const table[])(int, const struct iovec *, int) = {writev, readv};
    table[unknown(1)](ready_socket(), vectors(vault), 2);
}
READS(pointer_to_strlen) {
    UNKNOWN(strlen)(vault);
}

PASSES(nothing_to_transfer) {
    size_t zero = unknown(0);
    KEEP(read(ready_socket(), vault, zero));
    KEEP(fread(vault, 4, zero, input()));
    KEEP(strncmp(vault, vault + 1, zero));
    KEEP(strftime(vault, zero, "%Y", &(struct tm){0}));
    KEEP(readv(ready_socket(), &(struct iovec){vault, 0}, 1));
}
PASSES(addresses_that_are_only_kept) {
    pthread_t thread;
    pthread_key_t key;
    require(!pthread_create(&thread, NULL, do_nothing, vault) && !pthread_join(thread, NULL));
    require(!pthread_key_create(&key, NULL) && !pthread_setspecific(key, vault));
    require(mmap(vault, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != vault);
    require(UNKNOWN(fcntl)(ready_socket(), F_GETFD, vault) == 0);
}
PASSES(stale_state_of_strtok_r) {
    KEEP(strtok_r((char[]){"a b"}, " ", &vault));
}
PASSES(bad_pointers_still_give_errors) {
    KEEP(vault);
    require(read(ready_socket(), UNKNOWN((char *)-1), 1) < 0 && errno == EFAULT);
    require(readv(ready_socket(), UNKNOWN((struct iovec *)NULL), 1) < 0 && errno == EFAULT);
}
PASSES(pointers_still_compare_equal) {
    KEEP(vault);
    require(UNKNOWN(free) == free && UNKNOWN(printf) == printf);
}
STAYS_INSIDE(bounds_beyond_the_end) {
    char *last = vault + VAULT_BYTES - 4;
    strncat(last, "abc", unknown(100));
    require(strnlen(last, unknown(100)) == 3 && memchr(last, 'b', unknown(100)) == last + 1);
    require(strncmp(last, "abc", unknown(100)) == 0 && read(ready_socket(), last, 4) == 4);
}
