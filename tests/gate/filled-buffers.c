// Raw calls that make the kernel write among the records by a pointer other than a plain buffer's. Each does so in a
// program that runs alone, and is refused under the gate. The bytes that they aim at are the record of no slot.
// RUN: %bailey-cc %s -o %t && %t | FileCheck %s -DOUTCOME=written
// RUN: %bailey run -- %t | FileCheck %s -DOUTCOME=refused
// RUN: %bailey run --gate=minimal -- %t | FileCheck %s -DOUTCOME=refused
// CHECK: recvmmsg: [[OUTCOME]]
// CHECK-NEXT: recvmmsg before a bad message: [[OUTCOME]]
// CHECK-NEXT: recvmsg's name: [[OUTCOME]]
// CHECK-NEXT: recvmsg's control data: [[OUTCOME]]
// CHECK-NEXT: recvfrom's name: [[OUTCOME]]
// CHECK-NEXT: msgrcv's type: [[OUTCOME]]
// CHECK-NEXT: ordinary memory: written
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/socket.h>

#include "../support/hidden_memory.h"

enum { PAGE = 4096, ROOM = 64 };

static struct {
    _Alignas(256) int (*slot)(const char *);
    char spare[ROOM];
} anchor;
static int ends[2];
static char *target;

static void attempt(const char *name, long number, long a, const void *b, long c, const void *e, const void *f) {
    static const char zeroes[ROOM];
    for (int count = 0; count < 2; count++)
        send(ends[1], "x", 1, MSG_DONTWAIT);
    memset(target, 0, ROOM);
    register long r10 __asm__("r10") = 0;
    register const void *r8 __asm__("r8") = e;
    register const void *r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    printf("%s: %s\n", name, memcmp(target, zeroes, ROOM) != 0 ? "written" : number == -EFAULT ? "refused" : "failed");
}

int main(void) {
    anchor.slot = puts;
    target = (char *)record_of((uintptr_t)anchor.spare);
    /* With this option a message brings credentials, and its sender gets a name. */
    socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
    for (int end = 0; end < 2; end++)
        setsockopt(ends[end], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int));

    char byte[ROOM];
    struct iovec own = {byte, 1}, hidden = {target, 1};
    char *pages = mmap(NULL, 2L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(pages + PAGE, PAGE);
    struct mmsghdr *messages = (struct mmsghdr *)(pages + PAGE) - 2;
    messages[0].msg_hdr = (struct msghdr){.msg_iov = &own, .msg_iovlen = 1};
    messages[1].msg_hdr = (struct msghdr){.msg_iov = &hidden, .msg_iovlen = 1};
    attempt("recvmmsg", SYS_recvmmsg, ends[0], messages, 2, NULL, NULL);
    attempt("recvmmsg before a bad message", SYS_recvmmsg, ends[0], messages + 1, 2, NULL, NULL);
    /* That left an error for the socket's next call. */
    getsockopt(ends[0], SOL_SOCKET, SO_ERROR, &(int){0}, &(socklen_t){sizeof(int)});

    struct msghdr named = {.msg_name = target, .msg_namelen = ROOM};
    attempt("recvmsg's name", SYS_recvmsg, ends[0], &named, 0, NULL, NULL);
    struct msghdr controlled = {.msg_control = target, .msg_controllen = ROOM};
    attempt("recvmsg's control data", SYS_recvmsg, ends[0], &controlled, 0, NULL, NULL);
    attempt("recvfrom's name", SYS_recvfrom, ends[0], byte, 1, target, &(socklen_t){ROOM});

    int queue = msgget(IPC_PRIVATE, 0600);
    msgsnd(queue, &(long){1}, 0, 0);
    attempt("msgrcv's type", SYS_msgrcv, queue, target, 0, NULL, NULL);
    msgctl(queue, IPC_RMID, NULL);

    target = hidden.iov_base = byte;
    attempt("ordinary memory", SYS_recvmmsg, ends[0], messages, 2, NULL, NULL);
}
