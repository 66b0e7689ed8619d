#include "isolation/smap/frames.h"

#include <errno.h>

#include "base/fatal.h"
#include "isolation/smap/catching.h"
#include "isolation/smap/memory.h"
#include "isolation/smap/page_tables.h"

#define SS_AUTODISARM (1U << 31)
#define SMALLEST_ALTERNATE_STACK 2048
/* The frame has extended state, and SS. */
#define CONTEXT_FLAGS 7
#define LEGACY_STATE_BYTES 512
/* The flags that sigreturn takes from the frame: arithmetic, trap, direction and resume. */
#define RESTORED_FLAGS 0x10dd5
/* Trap, direction and resume. */
#define FLAGS_CLEARED_FOR_HANDLER 0x10500

struct signal_frame {
    uintptr_t restorer;
    uint64_t flags, link;
    stack_t stack;
    mcontext_t context;
    uint64_t mask;
    siginfo_t info;
};

#define PLACE(name) offsetof(struct kvm_regs, name)
static const uint8_t register_places[] = {
    [REG_R8] = PLACE(r8),   [REG_R9] = PLACE(r9),   [REG_R10] = PLACE(r10), [REG_R11] = PLACE(r11),
    [REG_R12] = PLACE(r12), [REG_R13] = PLACE(r13), [REG_R14] = PLACE(r14), [REG_R15] = PLACE(r15),
    [REG_RDI] = PLACE(rdi), [REG_RSI] = PLACE(rsi), [REG_RBP] = PLACE(rbp), [REG_RBX] = PLACE(rbx),
    [REG_RDX] = PLACE(rdx), [REG_RAX] = PLACE(rax), [REG_RCX] = PLACE(rcx), [REG_RSP] = PLACE(rsp),
    [REG_RIP] = PLACE(rip),
};

static __u64 *register_of(struct processor *cpu, size_t index) {
    return (__u64 *)((char *)&cpu->regs + register_places[index]);
}

static bool is_within(const stack_t *stack, uintptr_t pointer) {
    return pointer - (uintptr_t)stack->ss_sp - 1 < stack->ss_size;
}

static bool is_on_alternate_stack(const struct processor *cpu) {
    return !(cpu->alternate_stack.ss_flags & SS_AUTODISARM) && is_within(&cpu->alternate_stack, cpu->regs.rsp);
}

static long change_alternate_stack(struct processor *cpu, const stack_t *wanted) {
    unsigned mode = wanted->ss_flags & ~SS_AUTODISARM;
    if (is_on_alternate_stack(cpu))
        return -EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode != SS_DISABLE && wanted->ss_size < SMALLEST_ALTERNATE_STACK)
        return -ENOMEM;
    cpu->alternate_stack = mode == SS_DISABLE ? (stack_t){.ss_flags = wanted->ss_flags} : *wanted;
    return 0;
}

long set_alternate_stack(struct processor *cpu, uintptr_t wanted, uintptr_t old) {
    stack_t stack, previous = cpu->alternate_stack;
    unsigned state = !previous.ss_size ? SS_DISABLE : is_on_alternate_stack(cpu) ? SS_ONSTACK : 0;
    previous.ss_flags = (int)((previous.ss_flags & SS_AUTODISARM) | state);
    if (wanted && !copy_from_guest(cpu, &stack, wanted, sizeof stack))
        return -EFAULT;
    return (wanted ? change_alternate_stack(cpu, &stack) : 0)
               ?: old && !copy_to_guest(cpu, old, &previous, sizeof previous) ? -EFAULT
                                                                              : 0;
}

static struct open_frame take_open_frame(struct processor *cpu, uintptr_t address) {
    for (size_t index = 0; index < OPEN_FRAME_LIMIT; index++) {
        struct open_frame frame = cpu->open_frames[index];
        if (frame.address == address) {
            cpu->open_frames[index].address = 0;
            cpu->next_open_frame = index;
            return frame;
        }
    }
    return (struct open_frame){0};
}

/* Rights may change on either side of a handler, so the vaults are mapped afresh. */
static void close_everything(struct processor *cpu) {
    cpu->regs.rflags &= ~FLAG_AC;
    cpu->sregs.gs.base = machine()->gs_base;
    if (*cpu->mapped_vault) {
        lock_machine();
        hide_vaults(cpu);
        unlock_machine();
    }
}

/* Notes that the interrupted code had user pages open, for sigreturn to open them again. Nothing says when a handler
 * has been left by longjmp, so the notes go in a ring that overwrites the oldest. */
static void remember_what_is_open(struct processor *cpu, uintptr_t frame) {
    take_open_frame(cpu, frame);
    bool is_writing = cpu->sregs.gs.base >= WRITABLE_ALIAS;
    if (is_writing || (cpu->regs.rflags & FLAG_AC))
        cpu->open_frames[cpu->next_open_frame++ % OPEN_FRAME_LIMIT] = (struct open_frame){frame, is_writing};
}

static size_t vector_state_bytes(void) {
    return machine()->xsave_bytes + FP_XSTATE_MAGIC2_SIZE;
}

static bool push_vector_state(struct processor *cpu, uintptr_t place) {
    save_vector_state(cpu);
    *(struct _fpx_sw_bytes *)(cpu->xsave.bytes + SOFTWARE_BYTES_OFFSET) =
        (struct _fpx_sw_bytes){.magic1 = FP_XSTATE_MAGIC1,
                               .extended_size = vector_state_bytes(),
                               .xstate_bv = machine()->xcr0,
                               .xstate_size = machine()->xsave_bytes};
    *(uint32_t *)(cpu->xsave.bytes + machine()->xsave_bytes) = FP_XSTATE_MAGIC2;
    return copy_to_guest(cpu, place, &cpu->xsave, vector_state_bytes());
}

static void describe_context(struct processor *cpu, const struct guest_fault *fault, greg_t *context) {
    for (size_t index = 0; index < sizeof register_places; index++)
        context[index] = (greg_t)*register_of(cpu, index);
    context[REG_EFL] = (greg_t)cpu->regs.rflags;
    context[REG_CSGSFS] = cpu->sregs.cs.selector | ((greg_t)cpu->sregs.ss.selector << 48);
    context[REG_ERR] = (greg_t)fault->error;
    context[REG_TRAPNO] = (greg_t)fault->vector;
    context[REG_CR2] = (greg_t)fault->address;
}

bool push_signal_frame(struct processor *cpu, const struct kernel_action *action, const siginfo_t *info,
                       const struct guest_fault *fault, uint64_t mask) {
    stack_t *alternate = &cpu->alternate_stack;
    bool was_on_alternate = is_on_alternate_stack(cpu);
    bool switches = (action->flags & SA_ONSTACK) && alternate->ss_size && !was_on_alternate;
    uintptr_t top = switches ? (uintptr_t)alternate->ss_sp + alternate->ss_size : cpu->regs.rsp - RED_ZONE;
    uintptr_t vector_state = align_down(top - vector_state_bytes(), _Alignof(struct xsave_image));
    uintptr_t place = align_down(vector_state - sizeof(struct signal_frame), 2 * WORD_BYTES) - WORD_BYTES;
    if ((switches || was_on_alternate) && !is_within(alternate, place))
        return false;

    struct signal_frame frame;
    zero_bytes(&frame, sizeof frame);
    frame.restorer = (uintptr_t)action->restorer;
    frame.flags = CONTEXT_FLAGS;
    frame.stack = *alternate;
    frame.context.fpregs = (fpregset_t)vector_state;
    frame.mask = frame.context.gregs[REG_OLDMASK] = (greg_t)mask;
    describe_context(cpu, fault, frame.context.gregs);
    copy_bytes(&frame.info, info, sizeof *info);
    if (!push_vector_state(cpu, vector_state) || !copy_to_guest(cpu, place, &frame, sizeof frame))
        return false;

    if (alternate->ss_flags & SS_AUTODISARM)
        *alternate = (stack_t){.ss_flags = SS_DISABLE};
    remember_what_is_open(cpu, place);
    close_everything(cpu);
    make_initial_vector_state(&cpu->xsave);
    load_vector_state(cpu);
    cpu->regs.rip = (uintptr_t)action->handler;
    cpu->regs.rsp = place;
    cpu->regs.rdi = info->si_signo;
    cpu->regs.rsi = place + offsetof(struct signal_frame, info);
    cpu->regs.rdx = place + offsetof(struct signal_frame, flags);
    cpu->regs.rax = cpu->failed_runs = 0;
    cpu->regs.rflags &= ~FLAGS_CLEARED_FOR_HANDLER;
    return true;
}

static bool pop_vector_state(struct processor *cpu, uintptr_t place) {
    make_initial_vector_state(&cpu->xsave);
    const struct _fpx_sw_bytes *layout = (const void *)(cpu->xsave.bytes + SOFTWARE_BYTES_OFFSET);
    if (place && !copy_from_guest(cpu, &cpu->xsave, place, LEGACY_STATE_BYTES))
        return false;
    if (layout->magic1 == FP_XSTATE_MAGIC1 && !copy_from_guest(cpu, &cpu->xsave, place, machine()->xsave_bytes))
        return false;
    return load_vector_state(cpu);
}

long return_from_handler(struct processor *cpu) {
    uint64_t mask = block_all_signals();
    if (cpu->has_caught)
        return RESTART_CALL;
    uintptr_t place = cpu->regs.rsp - WORD_BYTES;
    struct signal_frame frame;
    if (!copy_from_guest(cpu, &frame, place, offsetof(struct signal_frame, info)) ||
        !pop_vector_state(cpu, (uintptr_t)frame.context.fpregs)) {
        restore_signals(mask);
        deliver_fault(cpu, &(struct guest_fault){.signal = SIGSEGV, .code = SI_KERNEL});
        return 0;
    }
    for (size_t index = 0; index < sizeof register_places; index++)
        *register_of(cpu, index) = frame.context.gregs[index];
    cpu->regs.rflags = (cpu->regs.rflags & ~RESTORED_FLAGS) | (frame.context.gregs[REG_EFL] & RESTORED_FLAGS);
    change_alternate_stack(cpu, &frame.stack);

    close_everything(cpu);
    struct open_frame open = take_open_frame(cpu, place);
    if (open.was_writing)
        cpu->sregs.gs.base |= WRITABLE_ALIAS;
    if (open.was_writing || (open.address && has_smap_rights_besides(0)))
        cpu->regs.rflags |= FLAG_AC;
    restore_signals(frame.mask);
    return 0;
}
