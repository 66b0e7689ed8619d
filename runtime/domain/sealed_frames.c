/* A signal's frame holds the registers that it interrupted, on a stack in ordinary memory. During a sealed domain's
 * call, the frames move to pages with its key while the program's handler runs, and the handler sees zeroes. That goes
 * for all above the handler's own frame, since the kernel may deliver one signal on top of another. */
#include "base/copy.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "domain/switch.h"
#include "process/hooks.h"

/* The kernel's frame has a shorter mask than libc's type. It ends there, and the siginfo_t follows. */
#define BYTES_FOR_HANDLER (WORD_BYTES + sizeof(siginfo_t))

static size_t bytes_above(const ucontext_t *frame) {
    return domain_thread.signal_stack + domain_thread.signal_stack_size - (uintptr_t)frame;
}

static void zero(void *start, const void *end) {
    for (volatile char *each = start; each < (const char *)end; each++)
        *each = 0;
}

struct sealed_frames domain_hide_frames(ucontext_t *frame) {
    if (!has_domains() || !domain_thread.sealed_key || bytes_above(frame) > domain_thread.signal_stack_size)
        return (struct sealed_frames){0};
    size_t size = bytes_above(frame);
    uint8_t key = domain_thread.sealed_key;
    long copy = KERNEL_CALL(SYS_mmap, 0, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy < 0 || KERNEL_CALL(SYS_pkey_mprotect, copy, size, PROT_READ | PROT_WRITE, key) != 0)
        fatal("no memory to keep a sealed domain's registers from a signal handler");
    WITH_KEYS(opened, key_bits(key));
    copy_slowly((void *)copy, frame, size);
    zero(frame->uc_mcontext.gregs, frame->uc_mcontext.gregs + NGREG);
    zero((char *)&frame->uc_sigmask + BYTES_FOR_HANDLER, (char *)frame + size);
    bailey_clear_registers(domain_tables()->has_avx, domain_tables()->has_avx512);
    /* A signal that comes during the handler interrupts nothing of the domain's. */
    __atomic_store_n(&domain_thread.sealed_key, 0, __ATOMIC_SEQ_CST);
    return (struct sealed_frames){(ucontext_t *)copy, key};
}

void domain_restore_frames(ucontext_t *frame, struct sealed_frames hidden) {
    if (!hidden.copy)
        return;
    __atomic_store_n(&domain_thread.sealed_key, hidden.key, __ATOMIC_SEQ_CST);
    WITH_KEYS(opened, key_bits(hidden.key));
    /* Of the handler's changes, only that to the mask counts. */
    copy_slowly(&hidden.copy->uc_sigmask, &frame->uc_sigmask, WORD_BYTES);
    copy_slowly(frame, hidden.copy, bytes_above(frame));
    KERNEL_CALL(SYS_munmap, hidden.copy, bytes_above(frame));
}
