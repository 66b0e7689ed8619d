/* Interposes syscall(), so that it refuses what libbailey's mprotect, open and the like refuse. It also checks the
 * buffers of calls that copy data, since the kernel knows nothing of memory that only guard has closed. */
#include <asm/prctl.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "abi/system_calls.h"
#include "base/fatal.h"
#include "base/kernel.h"
#include "base/own_memory.h"
#include "domain/system_calls.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "isolation/isolation.h"
#include "process/signals.h"
#include "records/data/recycling.h"
#include "records/discarding.h"

typedef long system_call(long number, long a, long b, long c, long d, long e, long f);

static bool changes_protected_memory(long number, long a, long b, long c, long d, long e) {
    switch (number) {
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_munmap:
    case SYS_remap_file_pages:
    case SYS_mseal:
        return is_protected(a, b);
    case SYS_pkey_mprotect:
        return is_protected(a, b) || is_protecting_key((int)d);
    case SYS_pkey_free:
        return is_protecting_key((int)a);
    case SYS_mmap:
        return mmap_is_refused(a, b, (int)d);
    case SYS_mremap:
        return mremap_is_refused(a, b, c, (int)d, e);
    case SYS_shmat:
        return shmat_is_refused((int)a, b, (int)c);
    default:
        return false;
    }
}

static bool is_closed(const void *start, size_t size, unsigned access) {
    return start && !isolation_allows((uintptr_t)start, size, access);
}

/* A check must not crash on a pointer that the kernel would answer with EFAULT. */
static bool is_readable(const void *start, size_t size) {
    return kernel_can_read((uintptr_t)start, size);
}

static bool vectors_are_closed(const struct iovec *vectors, uint32_t count, unsigned access) {
    /* The kernel refuses a longer list by itself. */
    return count <= IOV_MAX &&
           (is_closed(vectors, count * sizeof *vectors, BAILEY_GUARD_READ) || any_is_closed(vectors, count, access));
}

static bool message_is_closed(const struct msghdr *message, unsigned access) {
    return is_closed(message->msg_name, message->msg_namelen, access) ||
           is_closed(message->msg_control, message->msg_controllen, access) ||
           vectors_are_closed(message->msg_iov, message->msg_iovlen, access);
}

static bool buffer_is_closed(const struct call_buffer *buffer, const void *start, size_t length) {
    unsigned access = buffer->is_written ? BAILEY_GUARD_WRITE : BAILEY_GUARD_READ;
    if (!start)
        return false;
    switch (buffer->shape) {
    case SHAPE_NONE:
        return false;
    case SHAPE_START:
        return is_closed(start, 1, access);
    case SHAPE_BYTES:
        return is_closed(start, length, access);
    case SHAPE_TYPED_BYTES:
        return is_closed(start, sizeof(long) + length, access);
    case SHAPE_VECTORS:
        return vectors_are_closed(start, length, access);
    case SHAPE_REMOTE_VECTORS:
        return any_is_protected(start, length);
    case SHAPE_MESSAGE:
        return is_closed(start, sizeof(struct msghdr), access) ||
               (is_readable(start, sizeof(struct msghdr)) && message_is_closed(start, access));
    case SHAPE_MESSAGES:
        for (const struct mmsghdr *each = start, *end = each + (uint32_t)length;
             each != end && is_readable(each, sizeof each->msg_hdr); each++)
            if (is_closed(each, sizeof *each, BAILEY_GUARD_WRITE) || message_is_closed(&each->msg_hdr, access))
                return true;
        return false;
    case SHAPE_STRINGS:
        for (const char *const *each = start; is_readable((const void *)each, sizeof *each); each++) {
            if (is_closed((const void *)each, sizeof *each, access) || is_closed(*each, 1, access))
                return true;
            if (!*each)
                break;
        }
        return false;
    }
    return false;
}

static __attribute__((noinline)) bool is_refused(long number, long a, long b, long c, long d, long e, long f) {
    if (changes_protected_memory(number, a, b, c, d, e))
        return fail_with(EPERM);
    /* The extra word stands for the length after a last argument. */
    const long arguments[] = {a, b, c, d, e, f, 0};
    for (const struct call_buffer *buffer = buffers_of(number); buffer->shape; buffer++)
        if (buffer_is_closed(buffer, (const void *)arguments[buffer->argument], arguments[buffer->argument + 1]))
            return fail_with(number == SYS_process_madvise ? EPERM : EFAULT);
    return false;
}

static long set_action(system_call *next, long number, long action, long old, long mask_bytes) {
    remembered_handler previous = handler_of((int)number);
    long result = next(SYS_rt_sigaction, number, action, old, mask_bytes, 0, 0);
    if (result == 0 && old) {
        struct kernel_action *revealed = (struct kernel_action *)old;
        reveal_handler(previous, &revealed->handler, &revealed->flags);
    }
    adopt_signal((int)number);
    return result;
}

/* With another GS base, the next check of a pointer would crash and not say why. Under smap or `bailey run` the call
 * is refused, so there is no need to stop. */
static void stop_if_setting_gs_base(long request) {
    if ((int)request == ARCH_SET_GS && !is_in_domain() && !hidden_fixed()->smap_kind && !hidden_fixed()->has_log)
        fatal("the program sets the GS base, which hardened code needs for its records; configure it not to use the GS "
              "segment, or build it without Bailey");
}

INTERPOSER(int, arch_prctl, int request, uintptr_t address) {
    if (is_in_domain())
        return (int)libc_result(domain_system_call(SYS_arch_prctl, (const long[6]){request, (long)address}));
    stop_if_setting_gs_base(request);
    return (int)libc_result(KERNEL_CALL(SYS_arch_prctl, request, address));
}

static int advise_directly(void *start, size_t size, int advice) {
    return (int)libc_result(KERNEL_CALL(SYS_madvise, start, size, advice));
}

/* Not variadic, so that it can end in a jump: some calls, such as vfork, must not return through a frame of ours. */
INTERPOSER(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
    system_call *next = NEXT(syscall);
    /* The kernel reads only the low half of the number. */
    int call = (int)number;
    if (UNLIKELY(call == SYS_arch_prctl))
        stop_if_setting_gs_base(a);
    if (UNLIKELY(anything_is_protected())) {
        if (is_refused(call, a, b, c, d, e, f))
            return -1;
        if (is_in_domain())
            return libc_result(domain_system_call(call, (const long[]){a, b, c, d, e, f}));
        if (call == SYS_rt_sigaction)
            return set_action(next, a, b, c, d);
        if (call == SYS_munlockall || (call == SYS_munlock && region_touching(a, b) != NO_REGION)) {
            long result = next(number, a, b, c, d, e, f);
            regions_lock_again();
            return result;
        }
        if (call == SYS_open || call == SYS_openat || call == SYS_openat2 || call == SYS_creat) {
            long descriptor = next(number, a, b, c, d, e, f);
            return close_if_own_memory((int)descriptor) ? fail_with(EACCES) : descriptor;
        }
    }
    if (UNLIKELY(call == SYS_mprotect))
        data_protect(a, b, (int)c);
    if (UNLIKELY(call == SYS_pkey_mprotect))
        data_expect_closed_pages();
    if (UNLIKELY(call == SYS_madvise))
        return advise_with_records((void *)a, b, (int)c, advise_directly);
    __attribute__((musttail)) return next(number, a, b, c, d, e, f);
}

/* Defined outright, since there is nothing more to libc's. */
EXPORT __attribute__((weak)) int own_munlock(long, long) __asm__("munlock");
int own_munlock(long start, long size) {
    bool is_protecting = anything_is_protected();
    if (is_protecting && is_in_domain())
        return (int)libc_result(domain_system_call(SYS_munlock, (const long[6]){start, size}));
    long result = KERNEL_CALL(SYS_munlock, start, size);
    if (is_protecting && region_touching(start, size) != NO_REGION)
        regions_lock_again();
    return (int)libc_result(result);
}
