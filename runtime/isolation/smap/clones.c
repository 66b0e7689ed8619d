/* Threads and processes. Whatever shares the memory shares the machine, with a processor of its own. */
#include <errno.h>
#include <sched.h>
#include <sys/mman.h>

#include "base/fatal.h"
#include "isolation/smap/calls.h"
#include "isolation/smap/ranges.h"

struct clone_request {
    long flags, stack, parent_tid, child_tid, tls;
};

static void start_child_at(struct processor *child, const struct clone_request *request, uintptr_t fs_base) {
    child->regs.rax = 0;
    child->regs.rsp = request->stack ?: child->regs.rsp;
    child->sregs.fs.base = request->flags & CLONE_SETTLS ? (uintptr_t)request->tls : fs_base;
}

static void inherit(struct processor *child, struct processor *parent, long flags) {
    copy_bytes(&child->regs, &parent->regs, sizeof child->regs);
    child->regs.rflags &= ~FLAG_AC;
    copy_bytes(&child->xsave, &parent->xsave, sizeof child->xsave);
    load_vector_state(child);
    child->actions = flags & CLONE_SIGHAND ? parent->actions : child->own_actions;
    if (!(flags & CLONE_SIGHAND))
        copy_bytes(child->own_actions, parent->actions, sizeof child->own_actions);
    if (flags & CLONE_VFORK)
        child->alternate_stack = parent->alternate_stack;
    child->is_vfork_child = flags & CLONE_VFORK;
    child->is_in_other_process = parent->is_in_other_process || !(flags & CLONE_THREAD);
    child->has_own_descriptors = !(flags & CLONE_FILES);
}

static long start_sharer(struct processor *parent, const struct clone_request *request, uint64_t mask) {
    /* If the parent has its own table of descriptors, a new processor's descriptor would be in the wrong one. */
    if (parent->has_own_descriptors)
        return -EAGAIN;
    lock_machine();
    long index = claim_processor();
    if (index >= 0)
        inherit(processor_at(index), parent, request->flags);
    unlock_machine();
    if (index < 0)
        return -EAGAIN;
    struct processor *child = processor_at(index);
    start_child_at(child, request, parent->sregs.fs.base);
    child->starting_mask = mask;
    bool is_counted = !child->is_in_other_process;
    __atomic_fetch_add(&machine()->other_threads, is_counted, __ATOMIC_RELAXED);
    long result = smap_clone(request->flags, child, request->parent_tid, request->child_tid, request->tls);
    if (result < 0)
        __atomic_fetch_sub(&machine()->other_threads, is_counted, __ATOMIC_RELAXED);
    if (result < 0 || (request->flags & CLONE_VFORK))
        __atomic_store_n(&machine()->is_taken[index], false, __ATOMIC_RELEASE);
    return result;
}

/* For the child of a fork, since a virtual machine belongs to the address space that made it. MADV_WIPEONFORK has
 * emptied the child's page tables already. */
static void start_own_machine(struct processor *cpu) {
    struct machine *self = machine();
    if (cpu->actions != self->actions)
        copy_bytes(self->actions, cpu->actions, sizeof self->actions);
    cpu->actions = self->actions;
    for (size_t index = 0; index < self->processors_used; index++) {
        /* A thread with its own table of descriptors may lack those of the other processors. */
        if (self->descriptors[index] && (!cpu->has_own_descriptors || index == cpu->index))
            KERNEL_CALL(SYS_close, self->descriptors[index]);
        if (self->descriptors[index] && index != cpu->index)
            KERNEL_CALL(SYS_mmap, area_at(index), AREA_BYTES, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
        self->descriptors[index] = 0;
        self->is_taken[index] = index == cpu->index;
    }
    KERNEL_CALL(SYS_close, self->vm);
    self->next_processor_id = self->other_threads = 0;
    cpu->has_own_descriptors = cpu->is_vfork_child = cpu->is_in_other_process = false;
    ranges_remove_uninherited();
    create_machine();
    expect_success(attach_processor(cpu), "make a virtual processor");
    load_vector_state(cpu);
}

static long start_process(struct processor *cpu, const struct clone_request *request) {
    /* With one table of descriptors, the child would close its parent's machine. */
    if (request->flags & CLONE_FILES)
        return -EINVAL;
    uintptr_t fs_base = cpu->sregs.fs.base;
    lock_machine();
    long result = KERNEL_CALL(SYS_clone, request->flags, NULL, request->parent_tid, request->child_tid, request->tls);
    if (result == 0) {
        start_own_machine(cpu);
        start_child_at(cpu, request, fs_base);
    }
    unlock_machine();
    return result;
}

long clone_guest(struct guest_call *call) {
    struct clone_request request = {call->given[0], call->given[1], call->passed[2], call->passed[3], call->passed[4]};
    if (call->number != SYS_clone)
        request = (struct clone_request){.flags = SIGCHLD | (call->number == SYS_vfork ? CLONE_VM | CLONE_VFORK : 0)};
    uint64_t mask = block_all_signals();
    if (call->cpu->has_caught)
        return RESTART_CALL;
    save_vector_state(call->cpu);
    long result =
        request.flags & CLONE_VM ? start_sharer(call->cpu, &request, mask) : start_process(call->cpu, &request);
    restore_signals(mask);
    return result;
}

void exit_guest(const struct guest_call *call) {
    struct processor *cpu = call->cpu;
    block_all_signals();
    /* Another thread may take a signal that was sent to the process. */
    if (cpu->has_caught && cpu->caught.si_code != SI_TKILL && call->number == SYS_exit &&
        KERNEL_CALL(SYS_rt_sigqueueinfo, KERNEL_CALL(SYS_getpid), cpu->caught.si_signo, &cpu->caught) != 0)
        KERNEL_CALL(SYS_kill, KERNEL_CALL(SYS_getpid), cpu->caught.si_signo);
    check_robust_list(cpu);
    /* KVM may have added a thread of its own, which would keep the process alive. */
    bool is_last = !cpu->is_in_other_process && __atomic_fetch_sub(&machine()->other_threads, 1, __ATOMIC_ACQ_REL) == 0;
    /* The parent of a vfork gives the processor back, whichever way the child ends. */
    uint32_t unused = 0;
    smap_exit(call->given[0], is_last ? SYS_exit_group : call->number,
              cpu->is_vfork_child ? &unused : &machine()->is_taken[cpu->index]);
}
