/* What the guest may do with each address: itself, through the kernel, or through the host side. */
#pragma once

#include "isolation/smap/host.h"

struct refusal {
    int signal, code; /* 0 if the access should only be tried again */
    uintptr_t address;
};

struct refusal settle_page_fault(struct processor *cpu, uintptr_t address, uint64_t error);
/* For when the kernel cannot supply a page, as past the end of a file. KVM does not say which, so this makes the guest
 * ask for each page again. False once that has not helped. */
bool look_for_missing_page(struct processor *cpu);

/* Whether the range touches the host side's zone. */
bool touches_host(uintptr_t start, size_t size);
/* Whether it touches the host side's zone, a region, a region's gaps or protected records, whoever has them open. */
bool touches_isolated(uintptr_t start, size_t size);

/* The argument as the kernel is to get it. If it points to what the thread has no right to, its top bit is set: as a
 * pointer it then gives EFAULT, and as an int it is the same. Whatever is isolated has an inaccessible gap on each
 * side, so a buffer that starts elsewhere ends there, and lengths do not matter. */
long screened(const struct processor *cpu, long argument);

/* False if the guest could not have made the access. */
bool copy_from_guest(const struct processor *cpu, void *to, uintptr_t from, size_t size);
bool copy_to_guest(const struct processor *cpu, uintptr_t to, const void *from, size_t size);
