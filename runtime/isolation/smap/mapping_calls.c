/* Calls that change the address space. The lock is held across each, so the list of ranges follows the kernel's order.
 */
#include <errno.h>
#include <linux/magic.h>
#include <sys/shm.h>
#include <sys/statfs.h>

#include "isolation/smap/calls.h"
#include "isolation/smap/memory.h"
#include "isolation/smap/page_tables.h"
#include "isolation/smap/ranges.h"

#define USUAL_HUGE_PAGE (2 * MIB)
#ifndef MADV_GUARD_INSTALL
#define MADV_GUARD_INSTALL 102
#endif

static long make(const struct guest_call *call) {
    const long *given = call->given;
    return KERNEL_CALL(call->number, given[0], given[1], given[2], given[3], given[4], given[5]);
}

static uintptr_t end_of(uintptr_t start, size_t size) {
    return start + align_up(smaller(size, USER_ADDRESS_LIMIT), PAGE_BYTES);
}

static bool is_refused(const struct guest_call *call, uintptr_t start, size_t size) {
    return call->is_from_runtime ? touches_host(start, size) : touches_isolated(start, size);
}

/* KVM cannot use a page that the kernel has made execute-only. */
static void make_code_readable(long *protection) {
    *protection |= *protection & PROT_EXEC ? PROT_READ : 0;
}

/* Returns the file system's magic number. For hugetlbfs it also sets `page_bytes`. */
static long file_system_of(long descriptor, size_t *page_bytes) {
    struct statfs system;
    if (KERNEL_CALL(SYS_fstatfs, descriptor, &system) != 0)
        return 0;
    if (system.f_type == HUGETLBFS_MAGIC)
        *page_bytes = system.f_bsize;
    return system.f_type;
}

static long map(struct guest_call *call) {
    uintptr_t hint = call->given[0];
    long flags = call->given[3];
    unsigned huge_shift = (flags >> MAP_HUGE_SHIFT) & MAP_HUGE_MASK;
    size_t page_bytes = !(flags & MAP_HUGETLB) ? PAGE_BYTES : huge_shift ? (size_t)1 << huge_shift : USUAL_HUGE_PAGE;
    /* A virtual processor's descriptor is an anonymous inode, and mapping it would expose the registers. */
    if (!(flags & MAP_ANONYMOUS) && file_system_of(call->given[4], &page_bytes) == ANON_INODE_FS_MAGIC)
        return -ENODEV;
    size_t size = align_up(call->given[1], page_bytes);
    /* The records' gaps are not mapped, so even a hint could land there. */
    if (hint && is_refused(call, align_down(hint, PAGE_BYTES), size + page_bytes - PAGE_BYTES)) {
        if (flags & (MAP_FIXED | MAP_FIXED_NOREPLACE))
            return flags & MAP_FIXED_NOREPLACE ? -EEXIST : -EPERM;
        call->given[0] = 0;
    }
    if (flags & MAP_FIXED)
        unmap_pages(hint, end_of(hint, size));
    make_code_readable(&call->given[2]);
    long start = make(call);
    if (start >= 0)
        ranges_add(start, start + size, (call->given[2] & ANY_ACCESS) | (flags & MAP_GROWSDOWN ? RANGE_GROWS_DOWN : 0));
    return start;
}

/* The kernel works through a range until it finds a hole. */
static uintptr_t first_hole(uintptr_t start, uintptr_t end) {
    for (const struct range *range = NULL; start < end && (range = range_at(start));)
        start = range->end;
    return smaller(start, end);
}

static long protect(struct guest_call *call, uintptr_t start, uintptr_t end) {
    const struct range *stack = call->given[2] & PROT_GROWSDOWN ? range_at(start) : NULL;
    start = stack ? stack->start : start;
    unmap_pages(start, end);
    make_code_readable(&call->given[2]);
    long error = make(call);
    if (!error || (error == -ENOMEM && first_hole(start, end) < end))
        ranges_change(start, error ? first_hole(start, end) : end, ANY_ACCESS | RANGE_SCANNED,
                      call->given[2] & ANY_ACCESS);
    return error;
}

static long unmap(const struct guest_call *call, uintptr_t start, uintptr_t end) {
    unmap_pages(start, end);
    long error = make(call);
    if (!error)
        ranges_remove(start, end);
    return error;
}

static long advise(const struct guest_call *call, uintptr_t start, uintptr_t end) {
    int advice = (int)call->given[2];
    /* The list of ranges cannot describe a guard page. On EINVAL, libc uses mprotect instead. */
    if (advice == MADV_GUARD_INSTALL)
        return -EINVAL;
    long error = make(call);
    if ((!error || error == -ENOMEM) && (advice == MADV_DONTFORK || advice == MADV_DOFORK))
        ranges_change(start, end, RANGE_NOT_INHERITED, advice == MADV_DONTFORK ? RANGE_NOT_INHERITED : 0);
    return error;
}

static long remap(const struct guest_call *call, uintptr_t start, uintptr_t end) {
    size_t size = call->given[2];
    long flags = call->given[3];
    uintptr_t wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? call->given[4] : 0;
    /* An old size of 0 asks for a second mapping of shared pages. */
    if (is_refused(call, start, 1) || (wanted && is_refused(call, wanted, size)) ||
        (!(flags & MREMAP_FIXED) && size && !call->is_from_runtime && isolation_is_active() &&
         touches_records(start, size, BAILEY_GUARD_WRITE)))
        return -EPERM;
    const struct range *old = range_at(start);
    if (!old)
        return -EFAULT;
    unsigned kept = old->flags & ~RANGE_SCANNED;
    unmap_pages(start, end);
    if (flags & MREMAP_FIXED)
        unmap_pages(wanted, end_of(wanted, size));
    long moved = make(call);
    if (moved < 0)
        return moved;
    if (!(flags & MREMAP_DONTUNMAP))
        ranges_remove(start, end);
    ranges_add(moved, end_of(moved, size), kept);
    return moved;
}

static long move_break(const struct guest_call *call) {
    uintptr_t before = align_up(machine()->program_break, PAGE_BYTES);
    if (call->given[0])
        unmap_pages(end_of(0, call->given[0]), before);
    machine()->program_break = make(call);
    uintptr_t after = align_up(machine()->program_break, PAGE_BYTES);
    if (after < before)
        ranges_remove(after, before);
    else
        ranges_add(before, after, PROT_READ | PROT_WRITE);
    return (long)machine()->program_break;
}

static long attach_segment(const struct guest_call *call) {
    uintptr_t wanted = align_down(call->given[1], PAGE_BYTES);
    long flags = call->given[2];
    struct shmid_ds segment;
    long start = KERNEL_CALL(SYS_shmctl, call->given[0], IPC_STAT, &segment);
    if (start < 0)
        return start;
    if (wanted && is_refused(call, wanted, segment.shm_segsz))
        return -EPERM;
    if (flags & SHM_REMAP)
        unmap_pages(wanted, end_of(wanted, segment.shm_segsz));
    start = make(call);
    if (start >= 0)
        ranges_add(start, end_of(start, segment.shm_segsz),
                   RANGE_SEGMENT | PROT_READ | (flags & SHM_RDONLY ? 0 : PROT_WRITE) |
                       (flags & SHM_EXEC ? PROT_EXEC : 0));
    return start;
}

/* The call gives no size, so the kernel is asked afterwards which pieces have gone. */
static long detach_segment(const struct guest_call *call) {
    const struct range *range = NULL;
    for (uintptr_t at = call->given[0]; (range = range_from(at)) && (range->flags & RANGE_SEGMENT); at = range->end)
        unmap_pages(range->start, range->end);
    long error = make(call);
    while (!error && (range = range_from(call->given[0])) && (range->flags & RANGE_SEGMENT) &&
           KERNEL_CALL(SYS_msync, range->start, PAGE_BYTES, MS_ASYNC) == -ENOMEM)
        ranges_remove(range->start, range->end);
    return error;
}

static long change_range(struct guest_call *call) {
    uintptr_t start = call->given[0], end = end_of(start, call->given[1]);
    if (start % PAGE_BYTES)
        return -EINVAL;
    if (end > start && is_refused(call, start, end - start))
        return -EPERM;
    if (end > USER_ADDRESS_LIMIT || end < start)
        return make(call);
    switch (call->number) {
    case SYS_munmap:
        return unmap(call, start, end);
    case SYS_mprotect:
    case SYS_pkey_mprotect:
        return protect(call, start, end);
    case SYS_madvise:
        return advise(call, start, end);
    case SYS_mremap:
        return remap(call, start, end);
    default:
        return make(call);
    }
}

long change_mappings(struct guest_call *call) {
    lock_machine();
    machine()->mapping_calls++;
    long result = call->number == SYS_mmap    ? map(call)
                  : call->number == SYS_brk   ? move_break(call)
                  : call->number == SYS_shmat ? attach_segment(call)
                  : call->number == SYS_shmdt ? detach_segment(call)
                                              : change_range(call);
    unlock_machine();
    return result;
}
