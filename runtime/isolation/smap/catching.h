/* The kernel calls the host side for each signal that the guest has a handler for. The guest's signal mask is the
 * thread's own, so the kernel still chooses the thread, queues, ignores, stops and kills. */
#pragma once

#include "isolation/smap/frames.h"

/* At start-up, for the handlers and the alternate stack that are set already. */
void take_over_signals(struct processor *cpu);
long set_guest_action(struct processor *cpu, long number, uintptr_t action, uintptr_t old, size_t mask_bytes);

void deliver_caught_signal(struct processor *cpu);
/* A fault kills if its signal is blocked or ignored. */
void deliver_fault(struct processor *cpu, const struct guest_fault *fault);
