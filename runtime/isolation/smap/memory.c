/* Page faults of the guest, and copies to and from its memory. A fault is judged by the list of ranges and the thread's
 * rights. If the access is allowed, the pages around it are entered in the page tables; if not, it becomes a signal. */
#include "isolation/smap/memory.h"

#include <errno.h>

#include "isolation/smap/page_tables.h"
#include "isolation/smap/ranges.h"
#include "isolation/smap/scan.h"

/* In a page fault's error code. The guest can reach ring 3 only by running sysret or sysexit in ring 0. */
#define FAULT_WAS_IN_RING3 4
#define STACK_STEP ((uintptr_t)64 << 10)
#define FAILED_RUN_LIMIT 64

bool touches_host(uintptr_t start, size_t size) {
    return size && ranges_overlap(start, size, HOST_ZONE_START, HOST_ZONE_BYTES);
}

bool touches_isolated(uintptr_t start, size_t size) {
    return touches_host(start, size) ||
           (isolation_is_active() && (region_touching(start, size) != NO_REGION ||
                                      touches_records(start, size, BAILEY_GUARD_WRITE | BAILEY_GUARD_READ)));
}

static bool is_in_records(uintptr_t address) {
    return address >= machine()->records_start && address < machine()->records_end;
}

static const struct region HIDDEN *vault_at(uintptr_t address) {
    if (address < REGION_ZONE_START || address >= REGION_ZONE_END || !isolation_is_active())
        return NO_REGION;
    const struct region HIDDEN *region = region_of_arena(address);
    if (!is_smap(region->mechanism) || !region_holds(region, address, 1))
        return NO_REGION;
    return region;
}

static bool may_use(const struct processor *cpu, const struct region HIDDEN *vault) {
    return cpu->wiping == vault->start || has_right(current_thread(), vault->id);
}

static bool is_out_of_bounds(const struct processor *cpu, uintptr_t address) {
    const struct region HIDDEN *vault = vault_at(address);
    return touches_host(address, 1) || is_in_records(address) || (vault != NO_REGION && !may_use(cpu, vault));
}

long screened(const struct processor *cpu, long argument) {
    return is_out_of_bounds(cpu, argument) ? argument | INT64_MIN : argument;
}

/* The kernel grows a stack for its own accesses, within the usual limits, but not for the guest's. */
static const struct range *range_or_grown_stack(uintptr_t address) {
    const struct range *range = range_from(address);
    if (!range || range->start <= address)
        return range;
    if (!(range->flags & RANGE_GROWS_DOWN) || touches_host(address, range->start - address))
        return NULL;
    uintptr_t start = align_down(address, STACK_STEP);
    if (!start || range_from(start) != range || !kernel_can_read(start, 1))
        start = align_down(address, PAGE_BYTES);
    if (!start || !kernel_can_read(start, 1))
        return NULL;
    ranges_add(start, range->start, range->flags);
    return range_at(address);
}

static struct refusal map_for_access(struct processor *cpu, uintptr_t address, uintptr_t alias, unsigned needed) {
    const struct range *range = range_or_grown_stack(address);
    if (!range)
        return (struct refusal){SIGSEGV, SEGV_MAPERR, address};
    unsigned access = range->flags & ANY_ACCESS;
    const struct region HIDDEN *vault = vault_at(address);
    if (vault != NO_REGION)
        access = may_use(cpu, vault) ? access : 0;
    else if (is_in_records(address))
        access &= !alias ? PROT_READ : cpu->regs.rflags & FLAG_AC ? PROT_READ | PROT_WRITE : 0;
    if (!(access & needed))
        return (struct refusal){SIGSEGV, SEGV_ACCERR, address};
    if (cpu->failed_runs && !kernel_can_read(address, 1))
        return (struct refusal){SIGBUS, BUS_ADRERR, address};

    if (machine()->is_ring0 && !(range->flags & RANGE_SCANNED)) {
        if (needed == PROT_EXEC)
            range = scan_code_at(address);
        else
            access = (access & ~PROT_EXEC) | PROT_READ;
    }
    if (vault != NO_REGION) {
        bool is_alone = vault->id && (!*cpu->mapped_vault || *cpu->mapped_vault == vault->id);
        *cpu->mapped_vault = is_alone ? vault->id : SEVERAL_VAULTS;
        /* A handler starts with AC clear, and libc's handler for cancellation never returns to set it again. */
        cpu->regs.rflags |= FLAG_AC;
    }
    uintptr_t piece = cpu->failed_runs ? PAGE_BYTES : TABLE_REACH;
    map_pages(cpu, larger(range->start, align_down(address, piece)), smaller(range->end, align_up(address + 1, piece)),
              alias, access | (alias || vault != NO_REGION ? USER_PAGE : 0));
    return (struct refusal){0};
}

struct refusal settle_page_fault(struct processor *cpu, uintptr_t address, uint64_t error) {
    if (error & FAULT_WAS_IN_RING3)
        return (struct refusal){SIGSEGV, SEGV_ACCERR, address};
    uintptr_t alias = is_in_records(address - WRITABLE_ALIAS) ? WRITABLE_ALIAS : 0;
    unsigned needed = error & FAULT_WAS_FETCH ? PROT_EXEC : error & FAULT_WAS_WRITE ? PROT_WRITE : ANY_ACCESS;
    lock_machine();
    struct refusal refusal = map_for_access(cpu, address - alias, alias, needed);
    unlock_machine();
    return refusal;
}

bool look_for_missing_page(struct processor *cpu) {
    lock_machine();
    /* A run may also fail because another thread is changing a mapping. */
    cpu->failed_runs = cpu->mapping_calls_at_failure == machine()->mapping_calls ? cpu->failed_runs + 1 : 1;
    cpu->mapping_calls_at_failure = machine()->mapping_calls;
    for (size_t index = 0; index < machine()->range_count; index++)
        if (machine()->ranges[index].flags & ANY_ACCESS)
            unmap_pages(machine()->ranges[index].start, machine()->ranges[index].end);
    unlock_machine();
    flush_translations(cpu);
    return cpu->failed_runs <= FAILED_RUN_LIMIT;
}

static bool guest_may(const struct processor *cpu, uintptr_t start, size_t size, unsigned needed) {
    if (start + size < start)
        return false;
    for (uintptr_t address = start; address < start + size;) {
        const struct range *range = range_or_grown_stack(address);
        if (!range || !(range->flags & needed) || is_out_of_bounds(cpu, address))
            return false;
        address = range->end;
    }
    return true;
}

/* The lock keeps the pages from being unmapped in between. */
static bool copy_if_allowed(const struct processor *cpu, void *to, const void *from, size_t size, unsigned needed) {
    lock_machine();
    bool is_allowed = guest_may(cpu, (uintptr_t)(needed == PROT_WRITE ? to : from), size, needed);
    if (is_allowed)
        copy_bytes(to, from, size);
    unlock_machine();
    return is_allowed;
}

bool copy_from_guest(const struct processor *cpu, void *to, uintptr_t from, size_t size) {
    return copy_if_allowed(cpu, to, (const void *)from, size, ANY_ACCESS);
}

bool copy_to_guest(const struct processor *cpu, uintptr_t to, const void *from, size_t size) {
    return copy_if_allowed(cpu, (void *)to, from, size, PROT_WRITE);
}
