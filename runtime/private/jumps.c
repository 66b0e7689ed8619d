#include "private/jumps.h"

#include <setjmp.h>
#include <sys/mman.h>

#include "base/fatal.h"
#include "base/kernel.h"
#include "base/limits.h"
#include "private/violations.h"

#define JUMP_LIMIT 65536

/* As jump_entries.S lays them out. */
struct registers {
    uintptr_t rbx, rbp, r12, r13, r14, r15, rsp, rip;
};

/* A thread's jumps are in the order of their frames, innermost last. */
struct jump {
    struct registers registers;
    struct bailey_private_thread stacks;
    const struct ticket *buffer;
    uint64_t serial;
    uint64_t signal_mask;
    bool has_mask;
};

/* What a jmp_buf holds. */
struct ticket {
    uint64_t index;
    uint64_t serial;
};

_Noreturn void resume_jump(const struct registers *registers, long value);

static struct jump *new_jump(struct thread *thread) {
    if (!thread->jumps) {
        long memory = KERNEL_CALL(SYS_mmap, 0, JUMP_LIMIT * sizeof(struct jump), PROT_READ | PROT_WRITE,
                                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory < 0)
            fatal_cannot_map(JUMP_LIMIT * sizeof(struct jump), (int)-memory);
        thread->jumps = (struct jump *)memory;
    }
    if (thread->jump_count == JUMP_LIMIT)
        fatal("-fbailey-private allows a thread 65536 live calls of setjmp");
    /* The serial includes the thread's id, so that another thread's jmp_buf does not match. */
    uint64_t serial = ++thread->jumps_made ^ ((uint64_t)thread->id << 40);
    /* A signal handler's own leave_jumps must not drop an entry that is not filled yet. */
    struct jump *jump = &thread->jumps[thread->jump_count];
    jump->registers.rsp = UINTPTR_MAX;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    thread->jump_count++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    jump->serial = serial;
    return jump;
}

/* A setjmp in a loop keeps one entry. */
static struct jump *same_jump(struct thread *thread, const struct ticket *buffer, const struct registers *registers) {
    for (size_t count = thread->jump_count; count && thread->jumps[count - 1].registers.rsp == registers->rsp; count--)
        if (thread->jumps[count - 1].buffer == buffer && thread->jumps[count - 1].registers.rip == registers->rip)
            return &thread->jumps[count - 1];
    return NULL;
}

/* The words have just been stored singly, and a wider load would wait for those stores to finish. */
static inline void copy_words(void *destination, const volatile void *source, size_t size) {
    for (size_t index = 0; index < size / WORD_BYTES; index++)
        ((uintptr_t *)destination)[index] = ((const volatile uintptr_t *)source)[index];
}

long remember_jump(struct ticket *buffer, int saves_mask, const struct registers *registers) {
    if (!private_holds(IS_PUBLIC, buffer, sizeof *buffer))
        refuse_access("setjmp", IS_PUBLIC, buffer, true, registers->rip);
    struct thread *thread = current_thread();
    struct jump *jump = same_jump(thread, buffer, registers) ?: new_jump(thread);
    copy_words(&jump->registers, registers, sizeof *registers);
    copy_words(&jump->stacks, &__bailey_private_thread, sizeof jump->stacks);
    jump->buffer = buffer;
    jump->has_mask = saves_mask;
    if (saves_mask)
        KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, 0, &jump->signal_mask, sizeof jump->signal_mask);
    *buffer = (struct ticket){jump - thread->jumps, jump->serial};
    return 0;
}

/* Drops the jumps of the frames at and below that stack pointer. */
void leave_jumps(uintptr_t stack_pointer) {
    struct thread *thread = this_thread;
    while (thread && thread->jump_count && thread->jumps[thread->jump_count - 1].registers.rsp <= stack_pointer)
        thread->jump_count--;
}

_Noreturn void serve_longjmp(const volatile struct ticket *buffer, int value) {
    struct thread *thread = this_thread;
    uint64_t index = buffer->index;
    if (index >= thread->jump_count || thread->jumps[index].serial != buffer->serial)
        refuse("was given a jmp_buf that is damaged, or whose function has returned,");
    const struct jump *jump = &thread->jumps[index];
    while (thread->jumps[thread->jump_count - 1].registers.rsp != jump->registers.rsp)
        thread->jump_count--;
    if (jump->has_mask)
        restore_signals(jump->signal_mask);
    __bailey_private_thread = jump->stacks;
    resume_jump(&jump->registers, (uint32_t)(value ?: 1));
}
__attribute__((alias("serve_longjmp"))) _Noreturn void serve__longjmp(const volatile struct ticket *buffer, int value);
__attribute__((alias("serve_longjmp"))) _Noreturn void serve_siglongjmp(const volatile struct ticket *buffer,
                                                                        int value);

void discard_jumps(struct thread *thread) {
    if (thread->jumps)
        KERNEL_CALL(SYS_munmap, thread->jumps, JUMP_LIMIT * sizeof(struct jump));
}
