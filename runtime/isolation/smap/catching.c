#include "isolation/smap/catching.h"

#include <errno.h>

#include "base/fatal.h"
#include "isolation/smap/memory.h"

/* The flags that only the kernel can honour. */
#define KERNELS_FLAGS (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)
#define UNBLOCKABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))

extern __attribute__((visibility("hidden"))) const char smap_call_begins[], smap_call_done[], smap_call_abandoned[];

static bool is_handler(sighandler_t handler) {
    return handler != SIG_DFL && handler != SIG_IGN;
}

/* The kernel's handler for every signal that the guest handles. It notes the signal, and cuts short the guest's run or
 * system call. It runs on the host side's stack, so the kernel's frame is out of the guest's reach. */
static void catch_signal(int number, siginfo_t *info, ucontext_t *frame) {
    /* The host side's own fault, as when a file is cut short under a copy. */
    if ((number == SIGSEGV || number == SIGBUS) && info->si_code > 0 && info->si_code != BUS_MCEERR_AO)
        die_by_signal(number);
    struct processor *cpu = current_processor();
    copy_bytes(&cpu->caught, info, sizeof *info);
    cpu->mask_before_catch = frame->uc_sigmask.__val[0];
    frame->uc_sigmask.__val[0] = UINT64_MAX;
    cpu->has_caught = run_of(cpu)->immediate_exit = true;
    greg_t *place = &frame->uc_mcontext.gregs[REG_RIP];
    if (*place >= (greg_t)smap_call_begins && *place < (greg_t)smap_call_done)
        *place = (greg_t)smap_call_abandoned;
}

static long tell_kernel(int number, const struct kernel_action *action) {
    struct kernel_action ours = {
        .handler = is_handler(action->handler) ? (sighandler_t)(void (*)(void))catch_signal : action->handler,
        .flags = (action->flags & KERNELS_FLAGS) | SA_SIGINFO | SA_RESTORER,
        .restorer = return_from_signal,
        .mask = UINT64_MAX,
    };
    return KERNEL_CALL(SYS_rt_sigaction, number, &ours, NULL, WORD_BYTES);
}

void take_over_signals(struct processor *cpu) {
    cpu->actions = machine()->actions;
    for (int number = 1; number < NSIG; number++) {
        KERNEL_CALL(SYS_rt_sigaction, number, NULL, &cpu->actions[number], WORD_BYTES);
        if (is_handler(cpu->actions[number].handler))
            tell_kernel(number, &cpu->actions[number]);
    }
    KERNEL_CALL(SYS_sigaltstack, NULL, &cpu->alternate_stack);
}

long set_guest_action(struct processor *cpu, long number, uintptr_t action, uintptr_t old, size_t mask_bytes) {
    struct kernel_action wanted = {0};
    number = (int)number;
    if (mask_bytes != WORD_BYTES || number < 1 || number >= NSIG)
        return -EINVAL;
    if (action && !copy_from_guest(cpu, &wanted, action, sizeof wanted))
        return -EFAULT;
    wanted.mask &= ~UNBLOCKABLE;
    wanted.upper_flags = 0;
    lock_machine();
    struct kernel_action previous = cpu->actions[number];
    long error = action ? tell_kernel((int)number, &wanted) : 0;
    if (action && !error)
        cpu->actions[number] = wanted;
    unlock_machine();
    return error ?: old && !copy_to_guest(cpu, old, &previous, sizeof previous) ? -EFAULT : 0;
}

/* False if there is no handler. */
static bool take_action(struct processor *cpu, int number, struct kernel_action *action) {
    lock_machine();
    *action = cpu->actions[number];
    if (is_handler(action->handler) && (action->flags & SA_RESETHAND)) {
        cpu->actions[number].handler = SIG_DFL;
        tell_kernel(number, &cpu->actions[number]);
    }
    unlock_machine();
    return is_handler(action->handler);
}

static uint64_t mask_for_handler(uint64_t mask, int number, const struct kernel_action *action) {
    return mask | action->mask | (action->flags & SA_NODEFER ? 0 : SIGNAL_BIT(number));
}

/* push_fault and push_caught run with all signals blocked, and return the mask that the guest is to have. */

static uint64_t push_fault(struct processor *cpu, const struct guest_fault *fault, uint64_t mask) {
    struct kernel_action action;
    if ((mask & SIGNAL_BIT(fault->signal)) || !take_action(cpu, fault->signal, &action))
        die_by_signal(fault->signal);
    siginfo_t info;
    zero_bytes(&info, sizeof info);
    info.si_signo = fault->signal;
    info.si_code = fault->code;
    info.si_addr = (void *)fault->address;
    if (push_signal_frame(cpu, &action, &info, fault, mask))
        return mask_for_handler(mask, fault->signal, &action);
    if (fault->signal == SIGSEGV)
        die_by_signal(SIGSEGV);
    return push_fault(cpu, &(struct guest_fault){.signal = SIGSEGV, .code = SI_KERNEL}, mask);
}

static uint64_t push_caught(struct processor *cpu, uint64_t mask) {
    int number = cpu->caught.si_signo;
    uint64_t in_force = cpu->has_waiting_mask ? cpu->waiting_mask : mask;
    cpu->has_waiting_mask = cpu->has_caught = run_of(cpu)->immediate_exit = false;
    struct kernel_action action;
    /* The mask or the action has changed since the signal was caught, so it is sent again. */
    if ((in_force & SIGNAL_BIT(number)) || !take_action(cpu, number, &action)) {
        KERNEL_CALL(SYS_rt_tgsigqueueinfo, KERNEL_CALL(SYS_getpid), KERNEL_CALL(SYS_gettid), number, &cpu->caught);
        return mask;
    }
    if (push_signal_frame(cpu, &action, &cpu->caught, &(struct guest_fault){0}, mask))
        return mask_for_handler(in_force, number, &action);
    return push_fault(cpu, &(struct guest_fault){.signal = SIGSEGV, .code = SI_KERNEL}, mask);
}

void deliver_caught_signal(struct processor *cpu) {
    restore_signals(push_caught(cpu, cpu->mask_before_catch));
}

void deliver_fault(struct processor *cpu, const struct guest_fault *fault) {
    uint64_t mask = block_all_signals();
    mask = push_fault(cpu, fault, cpu->has_caught ? cpu->mask_before_catch : mask);
    restore_signals(cpu->has_caught ? push_caught(cpu, mask) : mask);
}
