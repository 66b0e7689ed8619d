// denying CALL COMMAND...: runs a command with one system call forbidden, as some containers do.
#include "ordinary.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned number_of(const char *name) {
    if (strcmp(name, "pidfd_getfd") == 0)
        return SYS_pidfd_getfd;
    return strcmp(name, "ptrace") == 0 ? SYS_ptrace : SYS_seccomp;
}

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    struct sock_filter forbid[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, number_of(argv[1]), 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(forbid), forbid}) == 0);
    return execvp(argv[2], argv + 2);
}
