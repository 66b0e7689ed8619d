// The program's own SIGSEGV handler repairs a fault and resumes; later it reports a crash and dies by the signal.
// RUN: %same-as-plain --status=-11
#include "ordinary.h"
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>

static struct job *lazy;
static int *volatile nowhere;

static void on_fault(int number, siginfo_t *info, void *context) {
    struct job job;
    init_job(&job, 1);
    if ((uintptr_t)info->si_addr - (uintptr_t)lazy < 4096) {
        mprotect(lazy, 4096, PROT_READ | PROT_WRITE);
        printf("repaired %d\n", run_job(&job));
        return;
    }
    void *frames[16];
    printf("crash at %p, with a backtrace: %d\n", info->si_addr, backtrace(frames, 16) > 3);
    fflush(stdout);
    signal(number, SIG_DFL);
}

int main(void) {
    struct sigaction old;
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, &old);
    printf("was default: %d\n", old.sa_handler == SIG_DFL);
    lazy = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lazy->run = square;
    lazy->input = 5;
    printf("%d\n", run_job(lazy));
    mprotect(lazy, 4096, PROT_NONE);
    printf("%d\n", run_job(lazy));
    return *nowhere;
}
