/* A virtual processor, of which each thread has one. */
#include <errno.h>
#include <sys/mman.h>

#include "isolation/smap/page_tables.h"

/* Protection, paging, write protection in supervisor mode, and a native floating-point unit. */
#define CR0 0x80010033
/* syscall, long mode and no-execute. */
#define EFER 0xd01
#define CR3_WRITE_THROUGH 8
#define MSR_STAR 0xc0000081
#define MSR_LSTAR 0xc0000082
#define MSR_SYSCALL_MASK 0xc0000084
#define TRAP_AND_INTERRUPT_FLAGS 0x300

/* The descriptor table has one code segment, for the stubs. The guest's own segments exist only in the processor's
 * cache, so an instruction that would load one faults. */
#define STUB_SELECTOR 0x08
#define STUB_DESCRIPTOR 0x00af9b000000ffff
#define CODE_SELECTOR 0x10
#define STACK_SELECTOR 0x18
#define TASK_SELECTOR 0x20
/* The vDSO's getcpu reads this segment's limit. */
#define CPU_NUMBER_ENTRY 15
#define CPU_NUMBER_DESCRIPTOR 0x0040f50000000000

#define CODE_TYPE 11
#define DATA_TYPE 3
#define BUSY_TASK_TYPE 11
#define INTERRUPT_GATE 0x8e
#define ANY_RING_MAY_CALL 0x60
#define BREAKPOINT 3

#define X87_AND_SSE 3
#define INITIAL_X87_CONTROL 0x37f
#define INITIAL_MXCSR 0x1f80

struct interrupt_descriptor {
    uint16_t offset_low, selector;
    uint8_t stack, attributes;
    uint16_t offset_middle;
    uint64_t offset_high;
};

struct __attribute__((packed)) task_state {
    uint32_t reserved;
    uint64_t ring_stacks[4], interrupt_stacks[8];
    uint16_t unused, port_map;
};

struct system_page {
    region_id mapped_vault;
    uint64_t segments[CPU_NUMBER_ENTRY + 1];
    struct interrupt_descriptor interrupts[EXCEPTION_COUNT];
    struct task_state task;
};
#define SYSTEM_ADDRESS(member) (SYSTEM_PAGE + offsetof(struct system_page, member))

/* Every exception switches stacks, which keeps the red zone safe and works when the program's stack does not. */
static void fill_system_page(struct system_page *page) {
    page->segments[STUB_SELECTOR / WORD_BYTES] = STUB_DESCRIPTOR;
    page->segments[CPU_NUMBER_ENTRY] = CPU_NUMBER_DESCRIPTOR;
    for (size_t vector = 0; vector < EXCEPTION_COUNT; vector++) {
        uintptr_t stub = STUB_PAGE + (vector * STUB_BYTES);
        page->interrupts[vector] =
            (struct interrupt_descriptor){.offset_low = stub,
                                          .selector = STUB_SELECTOR,
                                          .stack = 1,
                                          .attributes = INTERRUPT_GATE | (vector == BREAKPOINT ? ANY_RING_MAY_CALL : 0),
                                          .offset_middle = stub >> 16,
                                          .offset_high = stub >> 32};
    }
    page->task.interrupt_stacks[0] = EXCEPTION_STACK + PAGE_BYTES;
    page->task.port_map = sizeof page->task;
}

void set_segments(struct processor *cpu) {
    uint8_t ring = machine()->is_ring0 ? 0 : 1;
    struct kvm_segment flat = {.limit = UINT32_MAX, .present = 1, .dpl = ring, .s = 1, .g = 1};
    cpu->sregs.cs = cpu->sregs.ss = flat;
    cpu->sregs.cs.selector = CODE_SELECTOR | ring;
    cpu->sregs.cs.type = CODE_TYPE;
    cpu->sregs.cs.l = 1;
    cpu->sregs.ss.selector = STACK_SELECTOR | ring;
    cpu->sregs.ss.type = DATA_TYPE;
    cpu->sregs.ss.db = 1;
}

static void set_system_registers(struct processor *cpu) {
    struct kvm_sregs *sregs = &cpu->sregs;
    struct kvm_segment data = {.limit = UINT32_MAX, .type = DATA_TYPE, .present = 1, .dpl = 3, .db = 1, .s = 1, .g = 1};
    sregs->ds = sregs->es = sregs->fs = sregs->gs = data;
    sregs->gs.base = machine()->gs_base;
    sregs->ldt = (struct kvm_segment){.unusable = 1};
    sregs->tr = (struct kvm_segment){.base = SYSTEM_ADDRESS(task),
                                     .limit = sizeof(struct task_state) - 1,
                                     .selector = TASK_SELECTOR,
                                     .type = BUSY_TASK_TYPE,
                                     .present = 1};
    sregs->gdt =
        (struct kvm_dtable){.base = SYSTEM_ADDRESS(segments), .limit = ((CPU_NUMBER_ENTRY + 1) * WORD_BYTES) - 1};
    sregs->idt = (struct kvm_dtable){.base = SYSTEM_ADDRESS(interrupts),
                                     .limit = (EXCEPTION_COUNT * sizeof(struct interrupt_descriptor)) - 1};
    sregs->cr0 = CR0;
    sregs->cr3 = physical_address_of_table(cpu->root);
    sregs->cr4 = machine()->cr4;
    sregs->efer = EFER;
    set_segments(cpu);
}

/* KVM has no request to flush the TLB, but does so when CR3 changes, even in a bit that means nothing here. */
void flush_translations(struct processor *cpu) {
    cpu->sregs.cr3 = run_of(cpu)->s.regs.sregs.cr3 ^ CR3_WRITE_THROUGH;
}

static long set_up_system_calls(const struct processor *cpu) {
    struct {
        uint32_t count, padding;
        struct kvm_msr_entry entries[3];
    } registers = {3,
                   0,
                   {{.index = MSR_STAR, .data = (uint64_t)STUB_SELECTOR << 32},
                    {.index = MSR_LSTAR, .data = STUB_PAGE + (SYSTEM_CALL_STUB * STUB_BYTES)},
                    {.index = MSR_SYSCALL_MASK, .data = TRAP_AND_INTERRUPT_FLAGS}}};
    return ask_processor(cpu, KVM_SET_MSRS, &registers) == registers.count ? 0 : -EINVAL;
}

static long enable_vector_state(const struct processor *cpu) {
    struct kvm_xcrs registers;
    zero_bytes(&registers, sizeof registers);
    registers.nr_xcrs = 1;
    registers.xcrs[0].value = machine()->xcr0;
    return ask_processor(cpu, KVM_SET_XCRS, &registers);
}

/* The vDSO turns the counter into a time with the host's calibration, so the guest's counter must have no offset. */
static long share_time_stamp_counter(const struct processor *cpu) {
    uint64_t offset = 0;
    struct kvm_device_attr attribute = {
        .group = KVM_VCPU_TSC_CTRL, .attr = KVM_VCPU_TSC_OFFSET, .addr = (uintptr_t)&offset};
    return ask_processor(cpu, KVM_SET_DEVICE_ATTR, &attribute);
}

static void make_own_pages(struct processor *cpu) {
    struct system_page *system = (struct system_page *)new_table();
    fill_system_page(system);
    cpu->mapped_vault = &system->mapped_vault;
    cpu->root = new_table();
    cpu->exception_stack = new_table();
    map_own_page(cpu, STUB_PAGE, machine()->stubs, PROT_READ | PROT_EXEC);
    map_own_page(cpu, SYSTEM_PAGE, system, PROT_READ);
    map_own_page(cpu, EXCEPTION_STACK, cpu->exception_stack, PROT_READ | PROT_WRITE);
}

long attach_processor(struct processor *cpu) {
    int descriptor =
        move_descriptor(KERNEL_CALL(SYS_ioctl, machine()->vm, KVM_CREATE_VCPU, machine()->next_processor_id));
    if (descriptor < 0)
        return descriptor;
    machine()->next_processor_id++;
    machine()->descriptors[cpu->index] = descriptor;
    machine()->processors_used = larger(machine()->processors_used, cpu->index + 1);
    struct kvm_run *run = run_of(cpu);
    expect_success(
        KERNEL_CALL(SYS_mmap, run, machine()->run_bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, descriptor, 0),
        "map a virtual processor");
    make_own_pages(cpu);
    /* The order matters: KVM validates the special registers against CPUID, and XCR0 against those registers. */
    expect_success(ask_processor(cpu, KVM_SET_CPUID2, machine()->cpuid)
                       ?: ask_processor(cpu, KVM_GET_SREGS, &cpu->sregs),
                   "describe a virtual processor");
    set_system_registers(cpu);
    expect_success(ask_processor(cpu, KVM_SET_SREGS, &cpu->sregs)
                       ?: enable_vector_state(cpu)
                       ?: set_up_system_calls(cpu)
                       ?: share_time_stamp_counter(cpu),
                   "set up a virtual processor");
    copy_bytes(&run->s.regs.sregs, &cpu->sregs, sizeof cpu->sregs);
    run->kvm_valid_regs = KVM_SYNC_X86_REGS | KVM_SYNC_X86_SREGS;
    return 0;
}

static long make_processor(size_t index) {
    long error =
        KERNEL_CALL(SYS_mprotect, area_at(index) + PAGE_BYTES, AREA_BYTES - PAGE_BYTES, PROT_READ | PROT_WRITE);
    if (error)
        return error;
    KERNEL_CALL(SYS_madvise, area_at(index), AREA_BYTES, MADV_NOHUGEPAGE);
    processor_at(index)->index = index;
    return attach_processor(processor_at(index));
}

long claim_processor(void) {
    size_t index = 0;
    while (index < machine()->processor_limit && __atomic_load_n(&machine()->is_taken[index], __ATOMIC_ACQUIRE))
        index++;
    if (index == machine()->processor_limit)
        return -EAGAIN;
    long error = machine()->descriptors[index] ? 0 : make_processor(index);
    if (error)
        return error;
    machine()->is_taken[index] = true;
    struct processor *cpu = processor_at(index);
    hide_vaults(cpu);
    cpu->wiping = cpu->failed_runs = cpu->has_caught = run_of(cpu)->immediate_exit = 0;
    cpu->has_own_descriptors = cpu->is_vfork_child = cpu->has_waiting_mask = false;
    cpu->sregs.gs.base = machine()->gs_base;
    cpu->alternate_stack = (stack_t){.ss_flags = SS_DISABLE};
    zero_bytes(cpu->open_frames, sizeof cpu->open_frames);
    make_initial_vector_state(&cpu->xsave);
    return (long)index;
}

void save_vector_state(struct processor *cpu) {
    expect_success(ask_processor(cpu, KVM_GET_XSAVE, &cpu->xsave), "read the vector registers");
    ((struct _xstate *)&cpu->xsave)->xstate_hdr.xstate_bv &= machine()->xcr0;
}

bool load_vector_state(struct processor *cpu) {
    ((struct _xstate *)&cpu->xsave)->xstate_hdr.xstate_bv &= machine()->xcr0;
    return ask_processor(cpu, KVM_SET_XSAVE, &cpu->xsave) == 0;
}

void make_initial_vector_state(struct xsave_image *image) {
    zero_bytes(image, sizeof *image);
    struct _xstate *state = (struct _xstate *)image;
    state->fpstate.cwd = INITIAL_X87_CONTROL;
    state->fpstate.mxcsr = INITIAL_MXCSR;
    state->xstate_hdr.xstate_bv = X87_AND_SSE;
}
