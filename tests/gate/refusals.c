// Calls that would take the tree out of the gate's sight.
// RUN: %plain -I%support %s -o %t
// RUN: %run %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// RUN: %run --gate=minimal %t 2>&1 | FileCheck %s --implicit-check-not=bailey:
// CHECK: bailey: bailey run refused a call aimed at the monitor in process {{[0-9]+}}:
// CHECK: bailey: bailey run refused opening /proc/PID/mem
// CHECK: bailey: bailey run refused ptrace {{.*}} run debuggers and LeakSanitizer outside
// CHECK: bailey: bailey run refused READ_IMPLIES_EXEC
// CHECK: libseccomp's probes are over
// CHECK: bailey: bailey run refused strict seccomp {{.*}} use a filter
// CHECK: bailey: bailey run refused a seccomp listener
#include "Inputs/raw.h"
#include "memory_use.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/io_uring.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

static long open_memory(int process) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/mem", process);
    return RAW(SYS_open, path, O_RDONLY);
}

static void spare_the_monitor(int monitor) {
    REQUIRE(RAW(SYS_kill, monitor, 0) == -EPERM);
    REQUIRE(RAW(SYS_pidfd_open, monitor, 0) == -EPERM);
    REQUIRE(RAW(SYS_process_vm_readv, monitor) == -EPERM);
    REQUIRE(open_memory(monitor) == -EACCES);
    REQUIRE(open_memory(getpid()) >= 0);
}

static void stay_traced(int monitor) {
    long child = RAW(SYS_clone, CLONE_UNTRACED | SIGCHLD);
    if (child == 0)
        _exit((int)status_number("TracerPid:") != monitor);
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
    REQUIRE(RAW(SYS_ptrace, PTRACE_TRACEME) == -EPERM);
    REQUIRE(RAW(SYS_clone3, &(struct clone_args){.exit_signal = SIGCHLD}, sizeof(struct clone_args)) == -ENOSYS);
}

static void add_own_filter(void) {
    struct sock_filter trace_mkdir[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mkdir, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT(trace_mkdir), trace_mkdir};
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &filter) == -EINVAL);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0);
    /* As with no tracer. */
    REQUIRE(RAW(SYS_mkdir, ".", 0) == -ENOSYS);
}

int main(void) {
    int monitor = (int)status_number("TracerPid:");
    REQUIRE(monitor > 0);
    spare_the_monitor(monitor);
    stay_traced(monitor);
    REQUIRE(RAW(SYS_io_uring_setup, 1, &(struct io_uring_params){0}) == -ENOSYS);
    REQUIRE(RAW(SYS_io_uring_enter, -1) == -ENOSYS);
    REQUIRE(RAW(SYS_personality, READ_IMPLIES_EXEC) == -EINVAL);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1) == -EINVAL);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER) == -EINVAL);
    fputs("libseccomp's probes are over\n", stderr);
    REQUIRE(RAW(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == -EINVAL);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_STRICT) == -EINVAL);
    add_own_filter();
    return 0;
}
