/* The virtual machine, and the descriptors that it takes. */
#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/fatal.h"
#include "base/mapping.h"
#include "base/text.h"
#include "isolation/smap/page_tables.h"

#define CPUID_ENTRY_LIMIT 256
#define FEATURE_LEAF 7
#define ADDRESS_SIZE_LEAF 0x80000008
/* x87, SSE, AVX and AVX-512. Protection keys and AMX stay outside. */
#define GUEST_COMPONENTS 0xe7
#define XSAVE_LEGACY_AND_HEADER 576

#define CR4_PAE (1 << 5)
#define CR4_OSFXSR (1 << 9)
#define CR4_OSXMMEXCPT (1 << 10)
#define CR4_UMIP (1 << 11)
#define CR4_FSGSBASE (1 << 16)
#define CR4_OSXSAVE (1 << 18)
#define CR4_SMAP (1 << 21)
#define LEAF7_EBX_SMAP (1 << 20)
#define LEAF7_ECX_UMIP (1 << 2)

#define HIGHEST_DESCRIPTOR_FLOOR 1024
#define HLT 0xf4

enum { UNLOCKED, LOCKED, CONTENDED };

void lock_machine(void) {
    uint32_t *lock = &machine()->lock, expected = UNLOCKED;
    if (__atomic_compare_exchange_n(lock, &expected, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return;
    while (__atomic_exchange_n(lock, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED)
        KERNEL_CALL(SYS_futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED, NULL);
}

void unlock_machine(void) {
    if (__atomic_exchange_n(&machine()->lock, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        KERNEL_CALL(SYS_futex, &machine()->lock, FUTEX_WAKE_PRIVATE, 1);
}

long expect_success(long result, const char *step) {
    if (result >= 0)
        return result;
    TEXT(message, 256);
    text_add(&message, "smap cannot ");
    text_add(&message, step);
    text_add(&message, " (errno ");
    text_add_decimal(&message, (uint64_t)-result);
    text_add(&message, "); use pkey, or build with -fbailey-guard instead");
    fatal(message.bytes);
}

void reserve_host_zone(void) {
    const char *step = "reserve its 10 GiB of address space";
    expect_success(-map_at(HOST_ZONE_START, HOST_ZONE_BYTES, PROT_NONE), step);
    KERNEL_CALL(SYS_madvise, HOST_ZONE_START, HOST_ZONE_BYTES, MADV_NOHUGEPAGE);
    KERNEL_CALL(SYS_madvise, HOST_ZONE_START, HOST_ZONE_BYTES, MADV_DONTDUMP);
    expect_success(KERNEL_CALL(SYS_mprotect, machine(), sizeof(struct machine), PROT_READ | PROT_WRITE), step);
    expect_success(KERNEL_CALL(SYS_mprotect, TABLE_POOL, TABLE_POOL_BYTES, PROT_READ | PROT_WRITE), step);
    expect_success(KERNEL_CALL(SYS_madvise, TABLE_POOL, TABLE_POOL_BYTES, MADV_WIPEONFORK), step);
}

/* Programs expect to get the lowest descriptors, and some pick numbers themselves, as with dup2. */
int move_descriptor(long descriptor) {
    if (descriptor < 0)
        return (int)descriptor;
    struct rlimit limit = {0};
    KERNEL_CALL(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    size_t floor = larger(smaller(limit.rlim_cur / 2, HIGHEST_DESCRIPTOR_FLOOR), 3);
    long moved = KERNEL_CALL(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, floor);
    if (moved < 0 && descriptor > 2)
        return (int)descriptor;
    KERNEL_CALL(SYS_close, descriptor);
    return (int)moved;
}

static uint32_t lower_from(uint32_t from, uint32_t best, int descriptor) {
    return descriptor && (uint32_t)descriptor >= from ? smaller(best, descriptor) : best;
}

uint32_t next_own_descriptor(uint32_t from) {
    uint32_t best = lower_from(from, lower_from(from, UINT32_MAX, machine()->kvm), machine()->vm);
    for (size_t index = 0; index < machine()->processors_used; index++)
        best = lower_from(from, best, machine()->descriptors[index]);
    return best;
}

static long ask_kvm(unsigned long request, uintptr_t argument) {
    return KERNEL_CALL(SYS_ioctl, machine()->kvm, request, argument);
}

static const struct kvm_cpuid_entry2 *supported_leaf(uint32_t leaf) {
    const struct kvm_cpuid2 *cpuid = (const void *)machine()->cpuid;
    for (size_t index = 0; index < cpuid->nent; index++)
        if (cpuid->entries[index].function == leaf && cpuid->entries[index].index == 0)
            return &cpuid->entries[index];
    fatal("smap needs a processor feature that KVM does not offer; use pkey, or build with -fbailey-guard instead");
}

static void choose_vector_state(void) {
    uint32_t enabled = 0;
    __asm__("xgetbv" : "=a"(enabled) : "c"(0) : "rdx");
    machine()->xcr0 = enabled & supported_leaf(XSAVE_LEAF)->eax & GUEST_COMPONENTS;
    machine()->xsave_bytes = XSAVE_LEGACY_AND_HEADER;
    for (unsigned component = 2; machine()->xcr0 >> component; component++) {
        unsigned size = 0, offset = 0, unused = 0;
        __cpuid_count(XSAVE_LEAF, component, size, offset, unused, unused);
        if (machine()->xcr0 >> component & 1)
            machine()->xsave_bytes = larger(machine()->xsave_bytes, offset + size);
    }
}

void open_kvm(void) {
    struct machine *self = machine();
    self->kvm = move_descriptor(KERNEL_CALL(SYS_openat, AT_FDCWD, "/dev/kvm", O_RDWR | O_CLOEXEC));
    expect_success(self->kvm, "open /dev/kvm");
    _Static_assert(sizeof self->cpuid > (CPUID_ENTRY_LIMIT + 1) * sizeof(struct kvm_cpuid_entry2), "they must fit");
    ((struct kvm_cpuid2 *)self->cpuid)->nent = CPUID_ENTRY_LIMIT;
    expect_success(ask_kvm(KVM_GET_SUPPORTED_CPUID, (uintptr_t)self->cpuid), "learn what KVM supports");
    const struct kvm_cpuid_entry2 *features = supported_leaf(FEATURE_LEAF);
    if (!(features->ebx & LEAF7_EBX_SMAP))
        fatal("smap needs SMAP, which KVM does not offer here; use pkey, or build with -fbailey-guard instead");
    self->cr4 = CR4_PAE | CR4_OSFXSR | CR4_OSXMMEXCPT | CR4_FSGSBASE | CR4_OSXSAVE | CR4_SMAP |
                (features->ecx & LEAF7_ECX_UMIP ? CR4_UMIP : 0);
    choose_vector_state();
    self->run_bytes = expect_success(ask_kvm(KVM_GET_VCPU_MMAP_SIZE, 0), "learn what KVM supports");
    self->processor_limit = smaller(PROCESSOR_LIMIT, ask_kvm(KVM_CHECK_EXTENSION, KVM_CAP_MAX_VCPUS));
    uintptr_t physical_bytes = (uintptr_t)1 << (supported_leaf(ADDRESS_SIZE_LEAF)->eax & UINT8_MAX);
    size_t slots = ask_kvm(KVM_CHECK_EXTENSION, KVM_CAP_NR_MEMSLOTS);
    self->granule_limit = smaller(smaller(GRANULE_LIMIT, slots - 1), (physical_bytes - FIRST_GRANULE) / GRANULE_BYTES);
}

/* In ring 0, rdmsr and wrmsr would otherwise work. A filter needs one range, so it gets one that allows nothing. */
static void deny_model_specific_registers(void) {
    uint64_t none = 0;
    struct kvm_msr_filter filter;
    zero_bytes(&filter, sizeof filter);
    filter.flags = KVM_MSR_FILTER_DEFAULT_DENY;
    filter.ranges[0] = (struct kvm_msr_filter_range){
        .flags = KVM_MSR_FILTER_READ | KVM_MSR_FILTER_WRITE, .nmsrs = 1, .bitmap = (uint8_t *)&none};
    expect_success(KERNEL_CALL(SYS_ioctl, machine()->vm, KVM_X86_SET_MSR_FILTER, &filter), "filter rdmsr and wrmsr");
}

void create_machine(void) {
    long vm = -EINTR;
    while (vm == -EINTR)
        vm = ask_kvm(KVM_CREATE_VM, 0);
    machine()->vm = (int)expect_success(move_descriptor(vm), "make a virtual machine");
    if (machine()->is_ring0)
        deny_model_specific_registers();
    start_page_tables();
    machine()->stubs = new_table();
    for (size_t stub = 0; stub <= SYSTEM_CALL_STUB; stub++)
        ((uint8_t *)machine()->stubs)[stub * STUB_BYTES] = HLT;
}
