// A PID namespace's first process dies of a fault, and of no other signal that it sends itself.
// REQUIRES: namespaces
// RUN: %plain -I%support %s -o %t.plain && %t.plain && %run %t.plain
// RUN: %bailey-cc -I%support %s -o %t && %run %t
#include "ordinary.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static void *store_to_null(void *unused) {
    __asm__ volatile("movb $0, 0");
    return unused;
}

static void fault(void) {
    store_to_null(NULL);
}

static void fault_in_thread(void) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, store_to_null, NULL) == 0);
    pthread_join(thread, NULL);
}

static void fault_beside_child(void) {
    if (fork() == 0)
        pause();
    fault();
}

static void run_bad_instruction(void) {
    __asm__ volatile("ud2");
}

static void hit_breakpoint(void) {
    __asm__ volatile("int3");
}

static void trip_filter(void) {
    struct sock_filter trap[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(trap), trap}) == 0);
    getppid();
}

static void leave(int number) {
    _exit(number);
}

static void handle_fault(void) {
    signal(SIGSEGV, leave);
    fault();
}

static void signal_itself(void) {
    REQUIRE(raise(SIGSEGV) == 0 && raise(SIGTERM) == 0 && raise(SIGSTOP) == 0);
}

/* The signal that ended it, or else its negated exit status. */
static int end_of(void (*action)(void)) {
    int status = -1;
    pid_t parent = fork();
    if (parent == 0) {
        REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWPID) == 0);
        if (fork() == 0) {
            action();
            _exit(0);
        }
        REQUIRE(wait(&status) > 0);
        _exit(WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status));
    }
    REQUIRE(waitpid(parent, &status, 0) == parent && WIFEXITED(status));
    return (signed char)WEXITSTATUS(status);
}

int main(void) {
    REQUIRE(end_of(fault) == SIGSEGV);
    REQUIRE(end_of(fault_in_thread) == SIGSEGV);
    REQUIRE(end_of(fault_beside_child) == SIGSEGV);
    REQUIRE(end_of(abort) == SIGSEGV);
    REQUIRE(end_of(run_bad_instruction) == SIGILL);
    REQUIRE(end_of(hit_breakpoint) == SIGTRAP);
    REQUIRE(end_of(trip_filter) == SIGSYS);
    REQUIRE(end_of(handle_fault) == -SIGSEGV);
    REQUIRE(end_of(signal_itself) == 0);
    return 0;
}
