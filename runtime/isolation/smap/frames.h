/* Signal frames on the guest's stacks, laid out as the kernel's are. */
#pragma once

#include "isolation/smap/host.h"

struct guest_fault {
    int signal, code;
    uintptr_t address;
    uint64_t vector, error;
};

/* Moves the guest to the handler, with everything closed. False if the stack has no room. */
bool push_signal_frame(struct processor *cpu, const struct kernel_action *action, const siginfo_t *info,
                       const struct guest_fault *fault, uint64_t mask);

/* rt_sigreturn and sigaltstack. */
long return_from_handler(struct processor *cpu);
long set_alternate_stack(struct processor *cpu, uintptr_t wanted, uintptr_t old);
