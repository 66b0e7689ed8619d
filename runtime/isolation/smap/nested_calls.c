/* Forwards the system calls whose arguments point to further pointers. The kernel gets a screened copy of each such
 * list, in the host side's scratch space, where no other thread can change it after the check. */
#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <sys/socket.h>

#include "abi/system_calls.h"
#include "isolation/smap/calls.h"
#include "isolation/smap/memory.h"

/* This many messages fit the scratch space, even with the longest vectors. A call may handle fewer than it is given. */
#define MESSAGE_LIMIT 256
#define UNREADABLE INT64_MIN

static void *scratch(struct processor *cpu, size_t size) {
    void *start = (void *)(area_at(cpu->index) + AREA_SCRATCH + cpu->scratch_used);
    cpu->scratch_used += size;
    return start;
}

static void *screened_pointer(const struct processor *cpu, const void *pointer) {
    return (void *)screened(cpu, (long)pointer);
}

/* If there is no copy, the kernel gets an address that it cannot read, and so gives whichever error it would have. */
static struct iovec *screened_vector(struct processor *cpu, uintptr_t vector, size_t count) {
    struct iovec *copy = count <= IOV_MAX ? scratch(cpu, count * sizeof *copy) : NULL;
    if (!copy || !copy_from_guest(cpu, copy, vector, count * sizeof *copy))
        return (struct iovec *)UNREADABLE;
    for (size_t index = 0; index < count; index++)
        copy[index].iov_base = screened_pointer(cpu, copy[index].iov_base);
    return copy;
}

/* The kernel reads only the low half of a count. */
static const struct iovec *pass_vector(struct guest_call *call, size_t place) {
    struct iovec *copy = screened_vector(call->cpu, call->given[place], (uint32_t)call->given[place + 1]);
    call->passed[place] = (long)copy;
    return copy;
}

/* It does not matter which process the call names: a relative by fork has the same secrets at the same addresses. */
static long pass_remote_vector(struct guest_call *call, size_t place) {
    const struct iovec *remote = pass_vector(call, place);
    for (size_t index = 0; (long)remote != UNREADABLE && index < (uint32_t)call->given[place + 1]; index++)
        if (touches_isolated((uintptr_t)remote[index].iov_base & INT64_MAX, remote[index].iov_len))
            return call->number == SYS_process_madvise ? -EPERM : -EFAULT;
    return 0;
}

static bool screen_message(struct processor *cpu, struct msghdr *copy, uintptr_t message) {
    if (!copy_from_guest(cpu, copy, message, sizeof *copy))
        return false;
    copy->msg_name = screened_pointer(cpu, copy->msg_name);
    copy->msg_control = screened_pointer(cpu, copy->msg_control);
    copy->msg_iov = screened_vector(cpu, (uintptr_t)copy->msg_iov, copy->msg_iovlen);
    return true;
}

#define HAND_BACK(member)                                                                                              \
    copy_to_guest(cpu, message + offsetof(struct mmsghdr, member), &copy->member, sizeof copy->member)

/* Gives the guest what the kernel wrote to the copy of a message's header. */
static bool hand_back(const struct processor *cpu, uintptr_t message, const struct mmsghdr *copy, bool was_received,
                      bool is_one_of_many) {
    return (!was_received ||
            (HAND_BACK(msg_hdr.msg_namelen) && HAND_BACK(msg_hdr.msg_controllen) && HAND_BACK(msg_hdr.msg_flags))) &&
           (!is_one_of_many || HAND_BACK(msg_len));
}

static long forward_messages(struct guest_call *call, const struct call_buffer *buffer) {
    bool many = buffer->shape == SHAPE_MESSAGES;
    size_t place = buffer->argument, count = 0;
    size_t wanted = many ? smaller((uint32_t)call->given[place + 1], MESSAGE_LIMIT) : 1;
    uintptr_t messages = call->given[place];
    struct mmsghdr *copies = scratch(call->cpu, wanted * sizeof *copies);
    while (count < wanted && screen_message(call->cpu, &copies[count].msg_hdr, messages + (count * sizeof *copies)))
        count++;
    if (wanted && !count)
        return -EFAULT;
    call->passed[place] = (long)copies;
    if (many)
        call->passed[place + 1] = (long)count;
    long result = forward(call);
    for (long index = 0; result >= 0 && index < (many ? result : 1); index++)
        if (!hand_back(call->cpu, messages + (index * sizeof *copies), &copies[index], buffer->is_written, many))
            return -EFAULT;
    return result;
}

static long pass_strings(struct guest_call *call, size_t place) {
    struct processor *cpu = call->cpu;
    if (!call->given[place])
        return 0;
    call->passed[place] = (long)scratch(cpu, 0);
    for (uintptr_t from = call->given[place];; from += WORD_BYTES) {
        if (cpu->scratch_used == SCRATCH_BYTES)
            return -E2BIG;
        long *string = scratch(cpu, WORD_BYTES);
        if (!copy_from_guest(cpu, string, from, WORD_BYTES))
            return -EFAULT;
        if (!*string)
            return 0;
        *string = screened(cpu, *string);
    }
}

long forward_with_buffers(struct guest_call *call) {
    const struct call_buffer *messages = NULL;
    long error = 0;
    for (const struct call_buffer *buffer = buffers_of(call->number); buffer->shape && !error; buffer++) {
        switch (buffer->shape) {
        case SHAPE_VECTORS:
            pass_vector(call, buffer->argument);
            break;
        case SHAPE_REMOTE_VECTORS:
            error = pass_remote_vector(call, buffer->argument);
            break;
        case SHAPE_STRINGS:
            error = pass_strings(call, buffer->argument);
            break;
        case SHAPE_MESSAGE:
        case SHAPE_MESSAGES:
            messages = buffer;
            break;
        /* These hold no pointers, and the argument itself has been screened. */
        case SHAPE_NONE:
        case SHAPE_START:
        case SHAPE_BYTES:
        case SHAPE_TYPED_BYTES:
            break;
        }
    }
    return error ?: messages ? forward_messages(call, messages) : forward(call);
}

long forward_with_filter(struct guest_call *call, size_t place) {
    struct sock_fprog program;
    if (copy_from_guest(call->cpu, &program, call->given[place], sizeof program)) {
        program.filter = screened_pointer(call->cpu, program.filter);
        call->passed[place] = (long)&program;
    } else {
        call->passed[place] = UNREADABLE;
    }
    return forward(call);
}

/* For mq_notify with SIGEV_THREAD, the kernel reads a cookie that the event's value points to. */
long forward_notification(struct guest_call *call) {
    struct sigevent event;
    if (!call->given[1])
        return forward(call);
    if (!copy_from_guest(call->cpu, &event, call->given[1], sizeof event))
        return -EFAULT;
    if (event.sigev_notify == SIGEV_THREAD)
        event.sigev_value.sival_ptr = screened_pointer(call->cpu, event.sigev_value.sival_ptr);
    call->passed[1] = (long)&event;
    return forward(call);
}

/* These calls wait under a signal mask of their own. If one is interrupted, the guest's handler must start with it. */
long forward_waiting(struct guest_call *call) {
    struct processor *cpu = call->cpu;
    long mask = call->given[call->number == SYS_rt_sigsuspend ? 0 : call->number == SYS_ppoll ? 3 : 4];
    long mask_and_size[2] = {0};
    if (call->number == SYS_pselect6) {
        if (call->given[5] && !copy_from_guest(cpu, mask_and_size, call->given[5], sizeof mask_and_size))
            return -EFAULT;
        mask = mask_and_size[0] = screened(cpu, mask_and_size[0]);
        call->passed[5] = (long)mask_and_size;
    }
    long result = forward(call);
    cpu->has_waiting_mask =
        result == -EINTR && cpu->has_caught && mask && copy_from_guest(cpu, &cpu->waiting_mask, mask, WORD_BYTES);
    return result;
}

static bool leads_out_of_bounds(const struct processor *cpu, uintptr_t entry, long offset) {
    entry &= ~(uintptr_t)1;
    return entry &&
           (touches_isolated(entry, WORD_BYTES) || screened(cpu, (long)entry + offset) != (long)entry + offset);
}

/* When a thread ends, the kernel walks this list in the program's memory, and writes to each lock that it names. */
void check_robust_list(struct processor *cpu) {
    uintptr_t start = 0, size = 0;
    struct robust_list_head head;
    if (KERNEL_CALL(SYS_get_robust_list, 0, &start, &size) != 0 || !start)
        return;
    bool is_sound = copy_from_guest(cpu, &head, start, sizeof head) &&
                    !leads_out_of_bounds(cpu, (uintptr_t)head.list_op_pending, head.futex_offset);
    uintptr_t entry = is_sound ? (uintptr_t)head.list.next : start;
    for (size_t count = 0; is_sound && entry != start && count < ROBUST_LIST_LIMIT; count++)
        is_sound = !leads_out_of_bounds(cpu, entry, head.futex_offset) &&
                   copy_from_guest(cpu, &entry, entry & ~(uintptr_t)1, sizeof entry);
    if (!is_sound)
        KERNEL_CALL(SYS_set_robust_list, NULL, sizeof head);
}
