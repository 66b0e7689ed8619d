/* The guest's system calls. Each function returns what the guest is to get, or RESTART_CALL. */
#pragma once

#include "isolation/smap/host.h"

#define ARGUMENT_LIMIT 6

struct guest_call {
    struct processor *cpu;
    long number;
    long given[ARGUMENT_LIMIT];  /* as the guest gave them */
    long passed[ARGUMENT_LIMIT]; /* as the kernel is to get them */
    bool is_from_runtime;
};

static inline long forward(const struct guest_call *call) {
    return smap_interruptible_call(call->passed, call->number, &call->cpu->has_caught);
}

/* calls.c: makes the call that the guest has just stopped at, and leaves the registers as after it. */
void serve_system_call(struct processor *cpu);

/* mapping_calls.c */
long change_mappings(struct guest_call *call);

/* nested_calls.c: those whose arguments point to further pointers. */
long forward_with_buffers(struct guest_call *call); /* as abi/system_calls.def describes them, if it does */
long forward_with_filter(struct guest_call *call, size_t place);
long forward_notification(struct guest_call *call);
long forward_waiting(struct guest_call *call);
void check_robust_list(struct processor *cpu);

/* controls.c: those whose arguments mean something else for each request. */
long forward_ioctl(struct guest_call *call);
long forward_socket_option(struct guest_call *call);
long forward_prctl(struct guest_call *call);

/* clones.c */
long clone_guest(struct guest_call *call);
_Noreturn void exit_guest(const struct guest_call *call);
