/* Calls that would have the kernel reopen, discard or copy protected memory. */
#include <sys/mman.h>
#include <sys/uio.h>

#include "base/kernel.h"
#include "interpose/deputies.h"
#include "interpose/libc.h"
#include "records/data/recycling.h"
#include "records/discarding.h"

INTERPOSER(int, mprotect, void *start, size_t size, int protection) {
    data_protect((uintptr_t)start, size, protection);
    return is_protected((uintptr_t)start, size) ? (int)fail_with(EPERM) : NEXT(mprotect)(start, size, protection);
}

INTERPOSER(int, pkey_mprotect, void *start, size_t size, int protection, int key) {
    if (is_protected((uintptr_t)start, size) || is_protecting_key(key))
        return (int)fail_with(EPERM);
    data_expect_closed_pages();
    return NEXT(pkey_mprotect)(start, size, protection, key);
}

INTERPOSER(int, pkey_free, int key) {
    return is_protecting_key(key) ? (int)fail_with(EPERM) : NEXT(pkey_free)(key);
}

INTERPOSER(int, pkey_set, int key, unsigned disabled) {
    return is_protecting_key(key) ? (int)fail_with(EPERM) : NEXT(pkey_set)(key, disabled);
}

INTERPOSER(int, madvise, void *start, size_t size, int advice) {
    if (is_protected((uintptr_t)start, size))
        return (int)fail_with(EPERM);
    return advise_with_records(start, size, advice, NEXT(madvise));
}

/* glibc hands any advice to the kernel, not only POSIX's. The exception is POSIX_MADV_DONTNEED. */
INTERPOSER(int, posix_madvise, void *start, size_t size, int advice) {
    int error = is_protected((uintptr_t)start, size) ? EPERM : NEXT(posix_madvise)(start, size, advice);
    if (!error && advice == MADV_DONTNEED_LOCKED)
        data_follow_zeroing((uintptr_t)start, size);
    else if (!error)
        records_follow_advice((uintptr_t)start, size, advice);
    return error;
}

INTERPOSER(int, remap_file_pages, void *start, size_t size, int protection, size_t page, int flags) {
    if (is_protected((uintptr_t)start, size))
        return (int)fail_with(EPERM);
    return NEXT(remap_file_pages)(start, size, protection, page, flags);
}

/* Defined outright, because glibc 2.35 has none to pass the call to. */
EXPORT __attribute__((weak)) ssize_t own_process_madvise(int, const struct iovec *, size_t, int,
                                                         unsigned) __asm__("process_madvise");
ssize_t own_process_madvise(int process, const struct iovec *ranges, size_t count, int advice, unsigned flags) {
    if (any_is_protected(ranges, count))
        return fail_with(EPERM);
    long result = KERNEL_CALL(SYS_process_madvise, process, ranges, count, advice, flags);
    /* The kernel takes the advice that loses data only for the caller's own process. */
    for (size_t index = 0; result > 0 && index < count; index++) {
        if (advice == MADV_DONTNEED || advice == MADV_DONTNEED_LOCKED)
            data_follow_zeroing((uintptr_t)ranges[index].iov_base, ranges[index].iov_len);
        else
            records_follow_advice((uintptr_t)ranges[index].iov_base, ranges[index].iov_len, advice);
    }
    return libc_result(result);
}

#define TRANSFER_INTERPOSER(name, local_access)                                                                        \
    INTERPOSER(ssize_t, name, pid_t process, const struct iovec *local, size_t local_count,                            \
               const struct iovec *remote, size_t remote_count, unsigned long flags) {                                 \
        if (transfer_is_refused(local, local_count, local_access, remote, remote_count))                               \
            return fail_with(EFAULT);                                                                                  \
        return NEXT(name)(process, local, local_count, remote, remote_count, flags);                                   \
    }

TRANSFER_INTERPOSER(process_vm_readv, BAILEY_GUARD_WRITE)
TRANSFER_INTERPOSER(process_vm_writev, BAILEY_GUARD_READ)
