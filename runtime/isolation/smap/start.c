/* Whether the process can move into a virtual machine, and the move. */
#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>
#include <sys/single_threaded.h>

#include "base/fatal.h"
#include "base/rseq.h"
#include "isolation/smap/catching.h"
#include "isolation/smap/ranges.h"
#include "log/log.h"
#include "process/options.h"

#define INSTEAD "; use pkey, or build with -fbailey-guard instead"
#define INITIAL_FLAGS 0x202

static const char *kvm_obstacle(void) {
    long kvm = KERNEL_CALL(SYS_openat, AT_FDCWD, "/dev/kvm", O_RDWR | O_CLOEXEC);
    if (kvm == -EACCES || kvm == -EPERM)
        return "needs KVM, and this user may not open /dev/kvm; join the kvm group, or build with -fbailey-guard";
    if (kvm < 0)
        return "needs KVM, and there is no working /dev/kvm" INSTEAD;
    bool is_recent = KERNEL_CALL(SYS_ioctl, kvm, KVM_CHECK_EXTENSION, KVM_CAP_VCPU_ATTRIBUTES) > 0;
    KERNEL_CALL(SYS_close, kvm);
    return is_recent ? NULL : "needs the KVM of Linux 5.16 or later" INSTEAD;
}

const char *smap_obstacle(void) {
    if (runs_under_smap())
        return NULL;
    if (is_monitored())
        return "is not available under bailey run; run the program by itself, or use pkey or -fbailey-guard instead";
    if (!CPU_FEATURE_PRESENT(SMAP))
        return "needs SMAP, which this processor lacks; build with -fbailey-guard instead";
    /* /dev/kvm can exist without hardware virtualisation, but such a KVM has no SMAP. */
    if (!CPU_FEATURE_PRESENT(VMX) && !CPU_FEATURE_PRESENT(SVM))
        return "needs KVM with hardware virtualisation, which this processor or virtual machine lacks" INSTEAD;
    if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) || !CPU_FEATURE_PRESENT(OSXSAVE))
        return "needs the instructions wrgsbase and xsave, which are turned off" INSTEAD;
    if (!__libc_single_threaded)
        return "cannot take over threads that are already running; link the program with libbailey, or use pkey";
    return kvm_obstacle();
}

static enum mechanism_kind chosen_kind(void) {
    enum mechanism_kind records = hidden_state()->for_records, vaults = hidden_state()->for_vaults;
    if (!is_smap(records) && !is_smap(vaults))
        return MECHANISM_AUTO;
    if (is_smap(records) && is_smap(vaults) && records != vaults)
        fatal("BAILEY_OPTIONS names both smap and smap-ring0, and a process runs in one ring; choose one");
    if (records == MECHANISM_PKEY || vaults == MECHANISM_PKEY || hidden_state()->for_domains == MECHANISM_PKEY)
        fatal("BAILEY_OPTIONS names both smap and pkey, and the virtual machine has no protection keys; choose one");
    if (is_smap(records) && hidden_state()->for_domains != MECHANISM_AUTO)
        fatal("BAILEY_OPTIONS names domains, which cannot be used with records=smap; use records=guard");
    return is_smap(records) ? records : vaults;
}

/* Inline code cannot switch to the alias, so it only reads. */
static void protect_records(enum mechanism_kind kind) {
    machine()->records_start = machine()->gs_base + BAILEY_WINDOW;
    machine()->records_end = machine()->gs_base + HIDDEN_LIMIT;
    isolation_protect_records(kind, machine()->records_start, HIDDEN_LIMIT - BAILEY_WINDOW, BAILEY_GUARD_WRITE);
    records_end_inline_writes();
    records_end_inline_returns();
    hidden_fixed()->keys_to_write = SWITCH_IS_SMAP;
}

void smap_start(void) {
    enum mechanism_kind kind = chosen_kind();
    if (kind == MECHANISM_AUTO)
        return;
    /* The kernel cannot see the guest's instruction pointer, and so could not restart a sequence. */
    if (unregister_rseq() != 0)
        fatal("smap cannot start: the thread's restartable sequences cannot be turned off");
    uint64_t mask = block_all_signals();
    reserve_host_zone();
    machine()->is_ring0 = kind == MECHANISM_SMAP_RING0;
    machine()->gs_base = hidden_fixed()->base;
    open_kvm();
    create_machine();
    struct processor *cpu = processor_at(expect_success(claim_processor(), "make a virtual processor"));
    if (is_smap(hidden_state()->for_records))
        protect_records(kind);
    hidden_fixed()->smap_kind = kind;

    ranges_read_from_kernel();
    take_over_signals(cpu);
    __builtin_ia32_fxsave64(cpu->xsave.bytes);
    load_vector_state(cpu);
    KERNEL_CALL(SYS_arch_prctl, ARCH_GET_FS, &cpu->sregs.fs.base);
    cpu->regs.rflags = INITIAL_FLAGS;
    cpu->starting_mask = mask;
    smap_enter(cpu);
}
