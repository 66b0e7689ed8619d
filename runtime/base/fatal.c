#include "base/fatal.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "base/kernel.h"
#include "base/text.h"

void write_all(int descriptor, const char *bytes, size_t size) {
    while (size) {
        long written = KERNEL_CALL(SYS_write, descriptor, bytes, size);
        if (written == -EINTR)
            continue;
        if (written <= 0)
            return;
        bytes += written;
        size -= (size_t)written;
    }
}

static _Noreturn void exit_process(int status) {
    for (;;)
        KERNEL_CALL(SYS_exit_group, status);
}

void fatal(const char *message) {
    TEXT(line, 1024);
    text_add(&line, "bailey: ");
    text_add(&line, message);
    text_write_line(&line, STDERR_FILENO);
    exit_process(1);
}

void fatal_mix_of_releases(void) {
    fatal("this process mixes code from two releases of Bailey; rebuild its hardened objects and libraries with one");
}

uint64_t block_all_signals(void) {
    uint64_t all = ~(uint64_t)0;
    uint64_t previous = 0;
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    return previous;
}

void restore_signals(uint64_t mask) {
    KERNEL_CALL(SYS_rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
}

void die_by_signal(int number) {
    const uint64_t default_action[4] = {0};
    KERNEL_CALL(SYS_rt_sigaction, number, default_action, 0, sizeof(uint64_t));
    KERNEL_CALL(SYS_tgkill, KERNEL_CALL(SYS_getpid), KERNEL_CALL(SYS_gettid), number);
    restore_signals(~SIGNAL_BIT(number));
    /* The first process of a PID namespace ignores the signal. */
    exit_process(128 + number);
}
