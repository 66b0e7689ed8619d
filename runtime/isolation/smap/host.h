/* The host side's state, all of which lies in one zone that the guest has no address for.
 *
 * Host code must not call libc, or anything else that the guest's memory could steer. That rules out assigning or
 * initialising a large struct, which the compiler turns into a call: use copy_bytes and zero_bytes. */
#pragma once

#include <linux/kvm.h>

#include "base/kernel.h"
#include "isolation/smap/guest.h"
#include "process/signals.h"

#define MIB ((uintptr_t)1 << 20)
#define GIB ((uintptr_t)1 << 30)

/* Whatever of the zone is not in use is inaccessible. */
#define MACHINE_ADDRESS (HOST_ZONE_START + GAP_BYTES)
#define TABLE_POOL (HOST_ZONE_START + GIB)
#define TABLE_POOL_BYTES GIB
#define PROCESSOR_AREAS (TABLE_POOL + TABLE_POOL_BYTES)
#define PROCESSOR_LIMIT 1024
#define HOST_ZONE_BYTES (HOST_ZONE_END - HOST_ZONE_START)

/* A processor's area has a guard page, the host side's stack, the struct, KVM's shared pages and scratch space. */
#define AREA_BYTES (8 * MIB)
#define AREA_PROCESSOR (MIB / 4)
#define AREA_RUN (MIB / 2)
#define AREA_SCRATCH MIB
#define SCRATCH_BYTES (AREA_BYTES - AREA_SCRATCH)

/* Guest-physical memory is too small to mirror the address space, so it is handed out in pieces of this size. */
#define GRANULE_BYTES (128 * MIB)
#define FIRST_GRANULE (4 * GIB)
#define GRANULE_LIMIT 8000

#define RANGE_LIMIT 262144
#define OPEN_FRAME_LIMIT 32

struct range {
    uintptr_t start, end;
    unsigned flags; /* PROT_ and RANGE_ bits */
};

struct machine {
    uint32_t lock;
    bool is_ring0;
    int kvm, vm;
    size_t run_bytes, xsave_bytes;
    uint64_t xcr0, cr4;
    uintptr_t gs_base;
    uintptr_t records_start, records_end; /* equal unless records=smap */
    uintptr_t program_break;
    uint64_t mapping_calls;
    size_t other_threads; /* the threads of the process that made the machine, minus one */

    size_t processor_limit, next_processor_id;
    size_t processors_used;           /* no higher index has been used */
    int descriptors[PROCESSOR_LIMIT]; /* 0 until the processor is made. KVM cannot destroy one, so they are reused. */
    uint32_t is_taken[PROCESSOR_LIMIT];
    struct kernel_action actions[NSIG];

    uint64_t *shared_root, *stubs, *free_tables;
    size_t tables_made;
    size_t granule_limit, granule_count;
    uintptr_t granules[GRANULE_LIMIT]; /* the host address of each */

    size_t range_count;
    struct range ranges[RANGE_LIMIT];

    /* A struct kvm_cpuid2 and its entries. */
    uint64_t cpuid[2048];
};

/* A signal frame whose thread had the AC flag set. The frame itself is ordinary memory, and is not believed. */
struct open_frame {
    uintptr_t address;
    bool was_writing;
};

struct xsave_image {
    _Alignas(64) uint8_t bytes[4096];
};

struct processor {
    struct kvm_regs regs; /* first, for entry.S */
    struct kvm_sregs sregs;
    size_t index;
    uint64_t *root, *exception_stack;
    region_id *mapped_vault;
    uintptr_t wiping;
    unsigned failed_runs; /* since the last system call or signal */
    uint64_t mapping_calls_at_failure;
    bool has_own_descriptors, is_vfork_child, is_in_other_process;
    size_t scratch_used;

    /* Once a signal is caught, all are blocked until it is delivered. */
    volatile uint32_t has_caught;
    siginfo_t caught;
    uint64_t mask_before_catch;
    /* For sigsuspend and its kind, whose mask the handler inherits. */
    bool has_waiting_mask;
    uint64_t waiting_mask;
    uint64_t starting_mask;
    stack_t alternate_stack;
    struct kernel_action *actions, own_actions[NSIG];
    unsigned next_open_frame;
    struct open_frame open_frames[OPEN_FRAME_LIMIT];
    struct xsave_image xsave;
};
ASSERT_FITS(MACHINE_ADDRESS, sizeof(struct machine), TABLE_POOL);
ASSERT_FITS(AREA_PROCESSOR, sizeof(struct processor), AREA_RUN);
ASSERT_FITS(PROCESSOR_AREAS, (PROCESSOR_LIMIT * AREA_BYTES) + GAP_BYTES, HOST_ZONE_END);

static inline struct machine *machine(void) {
    return (struct machine *)MACHINE_ADDRESS;
}

static inline uintptr_t area_at(size_t index) {
    return PROCESSOR_AREAS + (index * AREA_BYTES);
}

/* The struct's address is also the top of that thread's host stack. */
static inline struct processor *processor_at(size_t index) {
    return (struct processor *)(area_at(index) + AREA_PROCESSOR);
}

static inline struct processor *current_processor(void) {
    return (struct processor *)(align_down((uintptr_t)__builtin_frame_address(0), AREA_BYTES) + AREA_PROCESSOR);
}

static inline struct kvm_run *run_of(const struct processor *cpu) {
    return (struct kvm_run *)(area_at(cpu->index) + AREA_RUN);
}

static inline long ask_processor(const struct processor *cpu, unsigned long request, const void *argument) {
    return KERNEL_CALL(SYS_ioctl, machine()->descriptors[cpu->index], request, argument);
}

static inline void copy_bytes(void *to, const void *from, size_t size) {
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void zero_bytes(void *to, size_t size) {
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory");
}

/* machine.c */

/* The one lock, for all that struct machine has and the page tables. The host side's signal handler never takes it. */
void lock_machine(void);
void unlock_machine(void);
/* Ends the process unless the result is a success, which it returns. */
long expect_success(long result, const char *step);
void reserve_host_zone(void);
void open_kvm(void);
/* At start-up, and again in the child of a fork, which cannot use its parent's machine. */
void create_machine(void);
/* Moves a new descriptor out of the program's way. Returns it, or a negative errno. */
int move_descriptor(long descriptor);
/* The lowest of the host side's descriptors that is at least `from`, or UINT32_MAX. */
uint32_t next_own_descriptor(uint32_t from);

/* processor.c */

/* Needs the lock. Returns a negative errno, or the index of a processor with no vault mapped and no signal state. */
long claim_processor(void);
/* Gives a processor whose area exists its part in the machine. 0 or a negative errno. */
long attach_processor(struct processor *cpu);
void set_segments(struct processor *cpu);
void flush_translations(struct processor *cpu);
/* Between the processor and cpu->xsave. */
void save_vector_state(struct processor *cpu);
bool load_vector_state(struct processor *cpu);
void make_initial_vector_state(struct xsave_image *image);

/* run.c */

/* A stub is one `hlt` and padding. Each exception has its own, and the stub for `syscall` follows them. */
#define STUB_BYTES ((uintptr_t)2)
#define EXCEPTION_COUNT 32
#define SYSTEM_CALL_STUB EXCEPTION_COUNT

/* Starts with all signals blocked, and sets cpu->starting_mask. */
_Noreturn void run_processor(void);

/* entry.S */

/* Returns in the guest, while the thread itself goes on to run_processor. */
void smap_enter(struct processor *cpu);
/* Gives RESTART_CALL, without having made the call, if a signal has been caught or is caught before it completes. */
long smap_interruptible_call(const long *arguments, long number, const volatile uint32_t *has_caught);
#define RESTART_CALL (-512L)
/* The child goes to run_processor. */
long smap_clone(long flags, struct processor *child, long parent_tid, long child_tid, long tls);
/* Exits, and clears `is_taken` once the stack is no longer needed. */
_Noreturn void smap_exit(long status, long number, uint32_t *is_taken);
