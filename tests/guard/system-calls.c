// Calls through syscall() that copy to or from a closed guard vault. The compiler cannot see them, so the runtime must
// refuse them. Without Bailey the vault is ordinary memory, and each takes effect.
// RUN: %plain -DPLAIN %s -o %t.plain && %t.plain %t.plain | FileCheck %s -DOUTCOME=copied
// RUN: %bailey-cc -fbailey-guard=all %s -o %t
// RUN: env BAILEY_OPTIONS=vaults=guard %t %t | FileCheck %s -DOUTCOME=refused
// CHECK: recvmmsg: [[OUTCOME]]
// CHECK-NEXT: sendmmsg: [[OUTCOME]]
// CHECK-NEXT: recvfrom: [[OUTCOME]]
// CHECK-NEXT: recvmsg: [[OUTCOME]]
// CHECK-NEXT: getcwd: [[OUTCOME]]
// CHECK-NEXT: getdents: [[OUTCOME]]
// CHECK-NEXT: readlinkat: [[OUTCOME]]
// CHECK-NEXT: getxattr: [[OUTCOME]]
// CHECK-NEXT: lgetxattr: [[OUTCOME]]
// CHECK-NEXT: fgetxattr: [[OUTCOME]]
// CHECK-NEXT: msgrcv: [[OUTCOME]]
// CHECK-NEXT: mq_timedreceive: [[OUTCOME]]
// CHECK-NEXT: execve: [[OUTCOME]]
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <mqueue.h>
#include <stdio.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define SIZE 4096L

#ifdef PLAIN
static char *closed_memory(void) {
    static _Alignas(long) char memory[SIZE];
    return memory;
}
#else
#include <bailey/vault.h>

static char *closed_memory(void) {
    bailey_vault *vault = bailey_vault_create(SIZE, 0);
    char *contents = bailey_vault_open(vault);
    bailey_vault_close(vault);
    return contents;
}
#endif

/* Some file systems have no extended attributes. The call has then reached the kernel all the same. */
static void print_outcome(const char *name, long result) {
    printf("%s: %s\n", name, result >= 0 || errno == ENOTSUP ? "copied" : errno == EFAULT ? "refused" : "failed");
    fflush(stdout);
}

#define ATTEMPT(name, ...) print_outcome(#name, unseen_syscall(SYS_##name, __VA_ARGS__))

int main(int argc, char **argv) {
    if (argc > 2)
        return puts("execve: copied") < 0;
    long (*unseen_syscall)(long, ...) = (long (*)(long, ...))dlsym(RTLD_DEFAULT, "syscall");
    char *closed = closed_memory(), byte = 0;

    int ends[2];
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    for (int count = 0; count < 4; count++)
        send(ends[1], "x", 1, 0);
    struct iovec vectors[] = {{&byte, 1}, {closed, 1}};
    struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = &vectors[0], .msg_iovlen = 1}},
                                 {.msg_hdr = {.msg_iov = &vectors[1], .msg_iovlen = 1}}};
    ATTEMPT(recvmmsg, ends[0], messages, 2L, 0L, NULL);
    ATTEMPT(sendmmsg, ends[1], messages, 2L, 0L);
    /* In these two it is the length of the sender's name, and the message's header, that lie in the vault. */
    ATTEMPT(recvfrom, ends[0], &byte, 1L, 0L, &(struct sockaddr){0}, closed + 64);
    ATTEMPT(recvmsg, ends[0], closed + 128, 0L);

    ATTEMPT(getcwd, closed, SIZE);
    ATTEMPT(getdents, open("/", O_RDONLY), closed, SIZE);
    ATTEMPT(readlinkat, AT_FDCWD, "/proc/self/exe", closed, SIZE);
    setxattr(argv[1], "user.marker", "x", 1, 0);
    ATTEMPT(getxattr, argv[1], "user.marker", closed, SIZE);
    ATTEMPT(lgetxattr, argv[1], "user.marker", closed, SIZE);
    ATTEMPT(fgetxattr, open(argv[1], O_RDONLY), "user.marker", closed, SIZE);

    int queue = msgget(IPC_PRIVATE, 0600);
    msgsnd(queue, &(long){1}, 0, 0);
    ATTEMPT(msgrcv, queue, closed, 0L, 0L, IPC_NOWAIT);
    msgctl(queue, IPC_RMID, NULL);

    char name[32];
    snprintf(name, sizeof name, "/bailey-test-%d", getpid());
    mqd_t posix_queue = mq_open(name, O_RDWR | O_CREAT, 0600, &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    mq_unlink(name);
    mq_send(posix_queue, "x", 1, 0);
    ATTEMPT(mq_timedreceive, posix_queue, closed, 1L, NULL, NULL);

    ATTEMPT(execve, argv[1], (char *[]){argv[0], argv[1], closed, NULL}, NULL);
}
