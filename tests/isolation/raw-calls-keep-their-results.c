// With a vault, syscall() checks buffers. It must still give what the kernel gives for a wild list, and for a length
// whose upper half the kernel ignores.
// RUN: %bailey-cc %s -o %t && %t | FileCheck %s
// CHECK-COUNT-6: Bad address
// CHECK-NEXT: sent 1
#include <bailey/vault.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

static void show(long result) {
    puts(result < 0 ? strerror(errno) : "succeeded");
}

int main(void) {
    if (!bailey_vault_create(4096, 0))
        return 1;
    int own = socket(AF_UNIX, SOCK_DGRAM, 0);
    static struct sockaddr_un name = {.sun_family = AF_UNIX};
    socklen_t size = sizeof name;
    if (bind(own, (struct sockaddr *)&name, sizeof(sa_family_t)) || getsockname(own, (struct sockaddr *)&name, &size))
        return 1;
    void *wild = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    show(syscall(SYS_execve, "/bin/true", wild, NULL));
    show(syscall(SYS_writev, own, wild, 1L));
    show(syscall(SYS_writev, own, 8L, 1L));
    show(syscall(SYS_sendmsg, own, wild, 0L));
    show(syscall(SYS_sendmmsg, own, wild, 1L, 0L));
    show(syscall(SYS_recvmmsg, own, -1L, 1L, (long)MSG_DONTWAIT, NULL));
    printf("sent %ld\n", syscall(SYS_sendto, own, "x", 1L, 0L, &name, 0x7fff00000000L | size));
}
