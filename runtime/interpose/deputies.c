#include "interpose/deputies.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "base/kernel.h"

#define LARGEST_HUGE_PAGE ((size_t)1 << 30)

bool is_protecting_key(int key) {
    if (is_in_domain())
        return true;
    return anything_is_protected() && key > 0 && key < KEY_COUNT &&
           ((summary()->region_keys | summary()->record_keys | summary()->domain_keys) & key_bits(key));
}

/* The kernel itself refuses a list that is too long or that it cannot read, so none of that one is judged. */
static size_t count_to_judge(const struct iovec *ranges, uint32_t count) {
    return anything_is_protected() && count <= IOV_MAX && kernel_can_read((uintptr_t)ranges, count * sizeof *ranges)
               ? count
               : 0;
}

bool any_is_protected(const struct iovec *ranges, size_t count) {
    for (size_t index = count_to_judge(ranges, count); index-- > 0;)
        if (is_protected((uintptr_t)ranges[index].iov_base, ranges[index].iov_len))
            return true;
    return false;
}

bool any_is_closed(const struct iovec *ranges, size_t count, unsigned access) {
    for (size_t index = count_to_judge(ranges, count); index-- > 0;)
        if (!isolation_allows((uintptr_t)ranges[index].iov_base, ranges[index].iov_len, access))
            return true;
    return false;
}

/* Only a fixed address can replace anything, since regions and their gaps are mapped. */
bool mmap_is_refused(uintptr_t hint, size_t size, int flags) {
    return is_in_domain() ||
           ((flags & MAP_FIXED) && is_protected(hint, flags & MAP_HUGETLB ? align_up(size, LARGEST_HUGE_PAGE) : size));
}

bool mremap_is_refused(uintptr_t start, size_t old_size, size_t size, int flags, uintptr_t wanted) {
    /* An old size of 0 asks for a second mapping of shared pages. */
    return is_protected(start, old_size ? old_size : 1) || ((flags & MREMAP_FIXED) && is_protected(wanted, size));
}

bool shmat_is_refused(int identifier, uintptr_t hint, int flags) {
    if (is_in_domain())
        return true;
    struct shmid_ds segment = {0};
    return (flags & SHM_REMAP) && anything_is_protected() &&
           KERNEL_CALL(SYS_shmctl, identifier, IPC_STAT, &segment) == 0 &&
           is_protected(align_down(hint, PAGE_BYTES), segment.shm_segsz);
}

/* The target process does not matter: any of our threads' ids would do, and a relative by fork has the same secrets at
 * the same random addresses. */
bool transfer_is_refused(const struct iovec *local, size_t local_count, unsigned local_access,
                         const struct iovec *remote, size_t remote_count) {
    return any_is_protected(remote, remote_count) || any_is_closed(local, local_count, local_access);
}
