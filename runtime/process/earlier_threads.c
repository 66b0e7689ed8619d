/* A thread that is older than the runtime has a zero GS base, so its inline checks read the window's offsets as plain
 * addresses. Zeroes there send every check to the runtime, which sets the base: no check needs to test whether its
 * thread is ready. If those addresses are taken, as by a large heap, each thread is interrupted to set its base. */
#include "process/earlier_threads.h"

#include <asm/prctl.h>
#include <dirent.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <time.h>

#include "base/copy.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "process/signals.h"

/* libc reaches every thread with this signal for setuid, so it never lets a program block it. */
#define BROADCAST (__SIGRTMIN + 1)
#define LONGEST_WAIT_MS 1000

RO_AFTER_START static struct kernel_action libc_action;
/* Until the thread has its base, the handler can find it nowhere else. */
RO_AFTER_START static uintptr_t base_for_handler;
RO_AFTER_START static bool has_stand_in;
static uint32_t answers, newly_attached;

static void *attach_and_copy(void *destination, const void *source, size_t size) {
    hidden_enter();
    return (*HIDDEN_AT(copy_function *volatile, BAILEY_MEMMOVE))(destination, source, size);
}

static void fill_stand_in(void) {
    *(volatile uintptr_t *)HIDDEN_STAND_IN_BASE = hidden_fixed()->base;
    *(copy_function *volatile *)BAILEY_MEMCPY = *(copy_function *volatile *)BAILEY_MEMMOVE = attach_and_copy;
    *(volatile uintptr_t *)BAILEY_CANARY = *HIDDEN_AT(uintptr_t, BAILEY_CANARY);
    *(const char *volatile *)BAILEY_SINGLE_THREADED = &__libc_single_threaded;
    for (size_t arena = 0; arena < GUARD_TABLE_BYTES; arena += WORD_BYTES)
        *(volatile uintptr_t *)(BAILEY_GUARD_TABLE + arena) = EACH_BYTE(BAILEY_GUARD_WRITE | BAILEY_GUARD_READ);
    KERNEL_CALL(SYS_mprotect, BAILEY_WINDOW, WINDOW_BYTES, PROT_READ);
    has_stand_in = true;
}

bool has_stand_in_window(void) {
    return has_stand_in;
}

/* Stays installed, since a thread may take the signal late. */
static void attach_on_signal(int number, siginfo_t *info, void *frame) {
    if (info->si_code != SI_QUEUE) {
        if ((uintptr_t)libc_action.handler > (uintptr_t)SIG_IGN)
            ((void (*)(int, siginfo_t *, void *))(void (*)(void))libc_action.handler)(number, info, frame);
        return;
    }
    uintptr_t base = 0;
    KERNEL_CALL(SYS_arch_prctl, ARCH_GET_GS, &base);
    if (!base && KERNEL_CALL(SYS_arch_prctl, ARCH_SET_GS, base_for_handler) == 0)
        __atomic_fetch_add(&newly_attached, 1, __ATOMIC_SEQ_CST);
    __atomic_fetch_add(&answers, 1, __ATOMIC_SEQ_CST);
}

/* Returns how many were signalled. */
static uint32_t signal_other_threads(void) {
    long folder = KERNEL_CALL(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        fatal("cannot join a process that already has threads, because addresses 0x70000000-0x7c400000 are taken and "
              "/proc is missing; load the hardened library earlier, or put libbailey.so.2 in LD_PRELOAD");
    uint32_t count = 0;
    _Alignas(struct dirent64) char entries[2048];
    for (long size = 0; (size = KERNEL_CALL(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + size; at += ((const struct dirent64 *)at)->d_reclen) {
            uint64_t thread = parse_number(((const struct dirent64 *)at)->d_name, 10, NULL);
            siginfo_t info = {.si_signo = BROADCAST, .si_code = SI_QUEUE};
            count += thread && thread != (uint64_t)KERNEL_CALL(SYS_gettid) &&
                     KERNEL_CALL(SYS_rt_tgsigqueueinfo, KERNEL_CALL(SYS_getpid), thread, BROADCAST, &info) == 0;
        }
    }
    KERNEL_CALL(SYS_close, folder);
    return count;
}

static void attach_by_signals(void) {
    base_for_handler = hidden_fixed()->base;
    struct kernel_action action = {.handler = (sighandler_t)(void (*)(void))attach_on_signal,
                                   .flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_RESTORER,
                                   .restorer = return_from_signal};
    KERNEL_CALL(SYS_rt_sigaction, BROADCAST, NULL, &libc_action, sizeof action.mask);
    KERNEL_CALL(SYS_rt_sigaction, BROADCAST, &action, NULL, sizeof action.mask);
    /* A thread may start another before it gets the signal. One that is ending never answers. */
    do {
        __atomic_store_n(&answers, 0, __ATOMIC_SEQ_CST);
        uint32_t asked = signal_other_threads();
        for (int waited = 0; waited < LONGEST_WAIT_MS && __atomic_load_n(&answers, __ATOMIC_SEQ_CST) < asked; waited++)
            KERNEL_CALL(SYS_clock_nanosleep, CLOCK_MONOTONIC, 0, &(struct timespec){.tv_nsec = 1000000});
    } while (__atomic_exchange_n(&newly_attached, 0, __ATOMIC_SEQ_CST));
}

void admit_earlier_threads(void) {
    int error = map_window(BAILEY_WINDOW);
    if (error == EEXIST)
        attach_by_signals();
    else if (error)
        fatal_cannot_map(WINDOW_BYTES, error);
    else
        fill_stand_in();
}
