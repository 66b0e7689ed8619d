#include "isolation/checks.h"

#include "isolation/pkey.h"
#include "process/signals.h"

bool isolation_allows(uintptr_t start, size_t size, unsigned access) {
    if (!isolation_is_active())
        return true;
    if (domain_forbids(start, size, access))
        return false;
    size = known_part(size);
    const struct region HIDDEN *region = region_touching(start, size);
    return region != NO_REGION ? is_open_to(region, start, size, access) : !touches_records(start, size, access);
}

static const char *describe_problem(uintptr_t start, size_t size, bool is_write) {
    const struct region HIDDEN *region = region_touching(start, size);
    if (region == NO_REGION)
        return is_write ? "write to Bailey's records" : "read of Bailey's records";
    if (!region_holds(region, start, size))
        return is_write ? "write outside the bounds of a vault" : "read outside the bounds of a vault";
    if (region->is_view)
        return "write to the read-only view of a vault";
    return is_write ? "write to a closed vault" : "read of a closed vault";
}

void report_closed_access(uintptr_t start, size_t size, unsigned access, const char *site, uintptr_t instruction) {
    bool is_write = access & BAILEY_GUARD_WRITE;
    size = known_part(size);
    bool is_vault = region_touching(start, size) != NO_REGION || touches_records(start, size, access);
    const char *outside = is_write ? "write outside the domain" : "read outside the domain";
    report_breach(&(struct breach){.kind = is_vault ? "vault" : "domain",
                                   .problem = is_vault ? describe_problem(start, size, is_write) : outside,
                                   .site = site,
                                   .instruction = instruction,
                                   .address = start,
                                   .access = is_write ? "write" : "read"});
}

void isolation_check(uintptr_t start, size_t size, unsigned access, const char *site) {
    if (!isolation_allows(start, size, access))
        report_closed_access(start, size, access, site, 0);
}

bool isolation_settle_fault(const siginfo_t *info, ucontext_t *frame) {
    uintptr_t address = (uintptr_t)info->si_addr;
    greg_t error = frame->uc_mcontext.gregs[REG_ERR];
    if (!isolation_is_active() || (info->si_code != SEGV_ACCERR && info->si_code != SEGV_PKUERR) ||
        (error & FAULT_WAS_FETCH))
        return false;
    unsigned access = error & FAULT_WAS_WRITE ? BAILEY_GUARD_WRITE : BAILEY_GUARD_READ;
    if (access == BAILEY_GUARD_READ && info->si_code == SEGV_PKUERR &&
        pkey_let_frame_read_records(frame, info->si_pkey))
        return true;
    if (region_touching(address, 1) == NO_REGION && !touches_records(address, 1, access))
        return false;
    if (!pkey_repair_frame(frame, address))
        report_closed_access(address, 1, access, NULL, frame->uc_mcontext.gregs[REG_RIP]);
    return true;
}
