// A filter that is enough for the program alone is enough under the gate, and confines it just as well.
// RUN: %bailey-cc -O1 -I%support %s -o %t && %t
// RUN: %run %t && %run --gate=minimal %t && %run --verifiers=0 %t
// On one processor the runtime yields to the monitor.
// RUN: taskset --cpu-list $(%python -c 'import os; print(min(os.sched_getaffinity(0)))') %run %t
#include "Inputs/raw.h"

#include <bailey/monitor.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../runtime/abi/gate.h"

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define ON(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_##name, 0, 1), BPF_STMT(BPF_RET, action)
#define ALLOW(name) ON(name, SECCOMP_RET_ALLOW)
#define KILL(name) ON(name, SECCOMP_RET_KILL_PROCESS)

enum { MORE_THAN_THE_LOG_HOLDS = 1 << 20 };

/* As in OpenSSH's sandbox, madvise fails for any advice that the filter does not know. */
static struct sock_filter few_calls[] = {
    LOAD(nr),
    ALLOW(openat),
    ALLOW(close),
    ALLOW(write),
    ALLOW(poll),
    ALLOW(clone),
    ALLOW(set_robust_list),
    ALLOW(wait4),
    ALLOW(exit_group),
    ALLOW(mmap),
    ALLOW(munmap),
    ALLOW(mprotect),
    ON(madvise, SECCOMP_RET_ERRNO | EINVAL),
    BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
};

static struct sock_filter no_added_calls[] = {
    LOAD(nr), KILL(memfd_create), KILL(remap_file_pages), KILL(sched_yield), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
};

static char *program;

static void confine(struct sock_filter *rules, unsigned short count) {
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (&(struct sock_fprog){count, rules})) == 0);
}

static int status_of(void (*action)(void)) {
    pid_t child = fork();
    if (child == 0) {
        action();
        _exit(0);
    }
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    return status;
}

static void log_and_open(void) {
    for (int event = 0; event < MORE_THAN_THE_LOG_HOLDS; event++) {
        bailey_send(BAILEY_CHANNEL_CALLS, 1);
        if (event % 10000 == 0)
            REQUIRE(close(open("/dev/null", O_RDONLY)) == 0);
    }
    REQUIRE(RAW(SYS_openat, AT_FDCWD, "/proc/self/mem", O_RDONLY) != 0);
}

static void work_confined(void) {
    confine(few_calls, COUNT(few_calls));
    REQUIRE(status_of(log_and_open) == 0);
    /* The child's end interrupts the wait. */
    if (fork() == 0)
        _exit(poll(NULL, 0, 20));
    REQUIRE(poll(NULL, 0, 100) == 0);
}

static void exec_confined(void) {
    confine(no_added_calls, COUNT(no_added_calls));
    execl(program, program, "again", NULL);
    abort();
}

static void break_rule(void) {
    confine(few_calls, COUNT(few_calls));
    RAW(SYS_sched_yield);
}

/* Alone this is fatal. Under the gate the call must not run either. */
static void forge_mark(void) {
    confine(few_calls, COUNT(few_calls));
    REQUIRE(RAW(SYS_getpid, 0, 0, 0, 0, 0, GATE_ADDED_CALL) == -ENOSYS);
    REQUIRE(RAW(SYS_memfd_create, "", 0, 0, 0, 0, GATE_ADDED_CALL) == -ENOSYS);
    RAW(SYS_getpid, 0, 0, 0, 0, 0, GATE_HARMLESS_CALL);
}

static void offer_bad_filters(void) {
    static struct sock_filter longest[BPF_MAXINSNS];
    for (size_t index = 0; index < COUNT(longest); index++)
        longest[index] = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) == -EFAULT);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (&(struct sock_fprog){0, longest})) == -EINVAL);
    REQUIRE(RAW(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, (&(struct sock_fprog){1, few_calls})) == -EINVAL);
    confine(longest, COUNT(longest));
}

int main(int argc, char **argv) {
    if (argc > 1)
        return status_of(log_and_open) != 0;
    program = argv[0];
    REQUIRE(status_of(work_confined) == 0);
    REQUIRE(status_of(exec_confined) == 0);
    REQUIRE(status_of(offer_bad_filters) == 0);
    REQUIRE(WTERMSIG(status_of(break_rule)) == SIGSYS);
    REQUIRE(WTERMSIG(status_of(forge_mark)) == SIGSYS);
    return 0;
}
