/* Checks the arguments of a call to a BAILEY_TRUSTED function, and trims its result. */
#include <limits.h>
#include <string.h>

#include "private/checks.h"
#include "private/handles.h"

/* The frame of trusted_entry.S. The function is given these copies, which untrusted code cannot change. */
struct trusted_call {
    char stack_arguments[BAILEY_PORTAL_LARGEST_BUFFER];
    uint64_t registers[BAILEY_PORTAL_IN_BUFFER]; /* after the call: rax, rdx, xmm0 and xmm1 */
    const struct bailey_portal *portal;
};
_Static_assert(sizeof(struct trusted_call) == 512 + (8 * 15), "trusted_entry.S has these sizes");

static const struct bailey_portal_argument *arguments_of(const struct bailey_portal *portal) {
    return (const struct bailey_portal_argument *)(portal + 1);
}

static uint64_t low_bytes(uint64_t value, size_t bytes) {
    return bytes < sizeof value ? value & (((uint64_t)1 << (bytes * CHAR_BIT)) - 1) : value;
}

static uint64_t value_of(const struct trusted_call *call, const struct bailey_portal_argument *argument) {
    return low_bytes(argument->place == BAILEY_PORTAL_IN_BUFFER
                         ? load_word((uintptr_t)call->stack_arguments + argument->offset)
                         : call->registers[argument->place],
                     argument->bytes);
}

static enum handle_kind kind_of_handle(uint32_t type) {
    return type == BAILEY_PORTAL_STREAM ? STREAM_HANDLE : TRUSTED_HANDLES + (type % (HANDLE_KINDS - TRUSTED_HANDLES));
}

static void copy_buffer(struct trusted_call *call, const char *buffer, struct visit visit) {
    const struct bailey_portal *portal = call->portal;
    check_read(visit, IS_PUBLIC, buffer, portal->buffer_bytes);
    memcpy(call->stack_arguments, buffer, portal->buffer_bytes);
    for (const struct bailey_portal_argument *argument = arguments_of(portal);
         argument < arguments_of(portal) + portal->argument_count; argument++) {
        if (argument->place != BAILEY_PORTAL_IN_BUFFER || !argument->is_private)
            continue;
        char *slot = call->stack_arguments + argument->offset;
        const void *value = (const void *)load_word((uintptr_t)slot);
        check_read(visit, IS_PRIVATE, value, argument->bytes);
        memcpy(slot, value, argument->bytes);
    }
}

static size_t bytes_behind(const struct trusted_call *call, const struct bailey_portal_argument *argument) {
    if (argument->count == BAILEY_PORTAL_NO_COUNT)
        return argument->detail ?: 1;
    return product(argument->detail, value_of(call, &arguments_of(call->portal)[argument->count])) ?: 1;
}

static void check_argument(const struct trusted_call *call, const struct bailey_portal_argument *argument,
                           struct visit visit) {
    const void *pointer = (const void *)value_of(call, argument);
    switch (argument->check) {
    case BAILEY_PORTAL_PUBLIC_POINTER:
    case BAILEY_PORTAL_READ_POINTER:
        check_read(visit, argument->check == BAILEY_PORTAL_READ_POINTER, pointer, bytes_behind(call, argument));
        break;
    case BAILEY_PORTAL_PRIVATE_POINTER:
        check_write(visit, IS_PRIVATE, pointer, bytes_behind(call, argument));
        break;
    case BAILEY_PORTAL_CALLBACK:
        if (pointer)
            check_callback(visit, pointer, argument->detail);
        break;
    case BAILEY_PORTAL_HANDLE:
        if (pointer && !has_handle(kind_of_handle(argument->detail), pointer))
            refuse_for(visit.portal, "was given a handle that no trusted function returned", visit.caller);
        break;
    default:
        break;
    }
}

void check_trusted_call(struct trusted_call *call, const char *buffer, uintptr_t caller) {
    const struct bailey_portal *portal = call->portal;
    struct visit visit = {portal->name, caller};
    if (portal->buffer_bytes)
        copy_buffer(call, buffer, visit);
    for (uint32_t index = 0; index < portal->argument_count; index++)
        check_argument(call, &arguments_of(portal)[index], visit);
    private_errno_out();
    this_thread->trusted_caller = caller;
}

void finish_trusted_call(struct trusted_call *call) {
    const struct bailey_portal *portal = call->portal;
    private_errno_in();
    for (size_t index = 0; index < sizeof portal->result_bytes; index++)
        call->registers[index] = low_bytes(call->registers[index], portal->result_bytes[index]);
    if (portal->result_handle && call->registers[0])
        add_handle(kind_of_handle(portal->result_handle), (const void *)call->registers[0]);
}
