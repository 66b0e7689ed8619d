/* A thread's life on the host side: run the guest, see why it stopped, and serve it. */
#include <errno.h>

#include "base/fatal.h"
#include "isolation/smap/calls.h"
#include "isolation/smap/catching.h"
#include "isolation/smap/memory.h"

enum vector {
    DIVIDE_ERROR = 0,
    DEBUG_TRAP = 1,
    BREAKPOINT = 3,
    INVALID_OPCODE = 6,
    SEGMENT_NOT_PRESENT = 11,
    STACK_FAULT = 12,
    PROTECTION_FAULT = 13,
    PAGE_FAULT = 14,
    X87_ERROR = 16,
    VECTOR_ERROR = 19,
};

/* In a page fault's error code. Handlers expect to have been in user mode. */
#define FAULT_WAS_USERS 4
#define MXCSR_MASK_SHIFT 7

/* At the top of the exception stack. Only this processor has that page, and it has run nothing since it pushed these.
 */
struct exception_frame {
    uint64_t error, rip, cs, rflags, rsp, ss;
};

static int floating_point_code(struct processor *cpu, enum vector vector) {
    static const int codes[] = {FPE_FLTINV, FPE_FLTUND, FPE_FLTDIV, FPE_FLTOVF, FPE_FLTUND, FPE_FLTRES};
    save_vector_state(cpu);
    const struct _fpstate *state = (const void *)&cpu->xsave;
    unsigned raised =
        vector == X87_ERROR ? state->swd & ~state->cwd : state->mxcsr & ~(state->mxcsr >> MXCSR_MASK_SHIFT);
    for (size_t bit = 0; bit < sizeof codes / sizeof *codes; bit++)
        if (raised >> bit & 1)
            return codes[bit];
    return FPE_FLTUNK;
}

static struct refusal signal_for(struct processor *cpu, enum vector vector, uint64_t error) {
    uintptr_t place = cpu->regs.rip;
    switch (vector) {
    case PAGE_FAULT:
        return settle_page_fault(cpu, cpu->sregs.cr2, error);
    case DIVIDE_ERROR:
        return (struct refusal){SIGFPE, FPE_INTDIV, place};
    case X87_ERROR:
    case VECTOR_ERROR:
        return (struct refusal){SIGFPE, floating_point_code(cpu, vector), place};
    case DEBUG_TRAP:
        return (struct refusal){SIGTRAP, TRAP_TRACE, place};
    case BREAKPOINT:
        return (struct refusal){SIGTRAP, SI_KERNEL, 0};
    case INVALID_OPCODE:
        return (struct refusal){SIGILL, ILL_ILLOPN, place};
    case SEGMENT_NOT_PRESENT:
    case STACK_FAULT:
        return (struct refusal){SIGBUS, SI_KERNEL, 0};
    default:
        return (struct refusal){SIGSEGV, SI_KERNEL, 0};
    }
}

static void serve_exception(struct processor *cpu, enum vector vector) {
    const struct exception_frame *frame =
        (const struct exception_frame *)((char *)cpu->exception_stack + PAGE_BYTES) - 1;
    uintptr_t depth = EXCEPTION_STACK + PAGE_BYTES - cpu->regs.rsp;
    bool has_error = depth == sizeof *frame;
    /* In ring 0, the program can jump to a stub. */
    if (!has_error && depth != sizeof *frame - sizeof frame->error)
        die_by_signal(SIGSEGV);
    cpu->regs.rip = frame->rip;
    cpu->regs.rflags = frame->rflags;
    cpu->regs.rsp = frame->rsp;
    uint64_t error = has_error ? frame->error : 0;
    struct refusal refusal = signal_for(cpu, vector == PAGE_FAULT && !has_error ? PROTECTION_FAULT : vector, error);
    if (refusal.signal)
        deliver_fault(cpu, &(struct guest_fault){refusal.signal, refusal.code, refusal.address, vector,
                                                 vector == PAGE_FAULT ? error | FAULT_WAS_USERS : error});
}

/* In ring 0 the guest can change these registers with no trap, so they are compared after each run. */
static void check_system_registers(const struct kvm_sregs *before, const struct kvm_sregs *now) {
    if (now->cr0 != before->cr0 || now->cr3 != before->cr3 || now->cr4 != before->cr4 ||
        now->gdt.base != before->gdt.base || now->idt.base != before->idt.base)
        fatal("smap-ring0: the program has changed a control register or a descriptor table; use smap");
}

static long run_guest(struct processor *cpu, bool drops_events) {
    struct kvm_run *run = run_of(cpu);
    struct kvm_sync_regs *shared = &run->s.regs;
    /* `syscall` and exceptions enter ring 0. */
    set_segments(cpu);
    copy_bytes(&shared->regs, &cpu->regs, sizeof cpu->regs);
    copy_bytes(&shared->sregs, &cpu->sregs, sizeof cpu->sregs);
    run->kvm_dirty_regs = KVM_SYNC_X86_REGS | KVM_SYNC_X86_SREGS | (drops_events ? KVM_SYNC_X86_EVENTS : 0);
    long result = ask_processor(cpu, KVM_RUN, NULL);
    if (result != -EINTR && result != -EFAULT && result != -EAGAIN)
        expect_success(result, "run the program");
    check_system_registers(&cpu->sregs, &shared->sregs);
    copy_bytes(&cpu->regs, &shared->regs, sizeof cpu->regs);
    cpu->sregs.fs.base = shared->sregs.fs.base;
    cpu->sregs.gs.base = shared->sregs.gs.base;
    cpu->sregs.cr2 = shared->sregs.cr2;
    return result;
}

/* Finds why the guest stopped. A signal may stop it just before a stub's `hlt`, which counts as having run it. A stub
 * is believed only in ring 0, where exceptions and `syscall` arrive. */
static void serve_stop(struct processor *cpu, long result) {
    size_t stub = (cpu->regs.rip - STUB_PAGE) / STUB_BYTES;
    bool is_in_stub = stub <= SYSTEM_CALL_STUB && run_of(cpu)->s.regs.sregs.ss.dpl == 0;
    if (is_in_stub && stub == SYSTEM_CALL_STUB) {
        serve_system_call(cpu);
    } else if (is_in_stub) {
        serve_exception(cpu, stub);
    } else if (result == -EFAULT) {
        if (!look_for_missing_page(cpu))
            deliver_fault(cpu, &(struct guest_fault){.signal = SIGBUS, .code = BUS_ADRERR});
    } else if (result == 0 && run_of(cpu)->exit_reason == KVM_EXIT_HLT) {
        cpu->regs.rip--;
        deliver_fault(cpu, &(struct guest_fault){.signal = SIGSEGV, .code = SI_KERNEL, .vector = PROTECTION_FAULT});
    } else if (result == 0) {
        /* Port input or output in ring 0, or a processor that has shut down. Neither can be taken back. */
        die_by_signal(SIGSEGV);
    }
}

void run_processor(void) {
    struct processor *cpu = current_processor();
    restore_signals(cpu->starting_mask);
    /* A run that is cut short may leave an exception half delivered. The instruction will raise it again. */
    for (long result = 0;;) {
        result = run_guest(cpu, result != 0);
        serve_stop(cpu, result);
        while (cpu->has_caught)
            deliver_caught_signal(cpu);
    }
}
