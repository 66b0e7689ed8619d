// Runs a command with ptrace or seccomp forbidden, as some containers do.
// RUN: %plain -I%support %s -o %t && rm -f %t.ran
// RUN: %refuses 125 "add --cap-add=SYS_PTRACE" %t ptrace %bailey run touch %t.ran
// RUN: %refuses 125 "allows the seccomp system call" %t seccomp %bailey run touch %t.ran
// RUN: %refuses 125 "Linux allows only one tracer" %bailey run %bailey run touch %t.ran
// RUN: test ! -e %t.ran
// RUN: %t ptrace %t seccomp %bailey doctor | FileCheck %s
// CHECK: warning ptrace bailey run will not work: {{.*}} add --cap-add=SYS_PTRACE
// CHECK: warning seccomp bailey run will not work: {{.*}} allows the seccomp system call
// CHECK: Hardening works
#include "ordinary.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv) {
    REQUIRE(argc > 2);
    struct sock_filter forbid[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, strcmp(argv[1], "ptrace") == 0 ? SYS_ptrace : SYS_seccomp, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(forbid), forbid}) == 0);
    return execv(argv[2], argv + 2);
}
