#include "base/backtrace.h"

#include <signal.h>
#include <string.h>
#include <ucontext.h>

#include "base/frame_rules.h"
#include "base/kernel.h"

/* Counts the runtime's frames too, and ends the walk of a stack that damage has made into a circle. */
#define STEP_LIMIT 64

struct frame {
    uintptr_t values[DWARF_CFA + 1];
    bool was_interrupted; /* by a signal, so RIP is at its instruction, and not behind a call */
};

/* Static, because a report may be made on a small signal stack. */
static struct frame frame, caller;
static struct known_damage known;

/* Every signal is blocked, so blocking more only makes the kernel read the word. Valgrind objects to kernel_can_read.
 */
static bool read_stack(uintptr_t address, uintptr_t *value) {
    if (!address || KERNEL_CALL(SYS_rt_sigprocmask, SIG_BLOCK, address, NULL, WORD_BYTES) != 0)
        return false;
    *value = address == known.address && known.original ? known.original : load_word(address);
    return true;
}

static bool apply(struct rule rule, uintptr_t *value) {
    uintptr_t sum = frame.values[rule.base] + rule.offset;
    if (rule.kind == RULE_SUM)
        *value = sum;
    return rule.kind == RULE_STORED ? read_stack(sum, value) : rule.kind != RULE_LOST;
}

static bool leave_function(const struct module *module, uintptr_t instruction) {
    const struct frame_rules *rules = frame_rules_at(module, instruction);
    if (!rules || !apply(rules->of[DWARF_CFA], &frame.values[DWARF_CFA]))
        return false;
    ASSIGN(caller, frame);
    caller.values[DWARF_RSP] = frame.values[DWARF_CFA];
    caller.was_interrupted = false;
    for (size_t number = 0; number < DWARF_REGISTERS; number++)
        if (!apply(rules->of[number], &caller.values[number]))
            caller.values[number] = 0;
    ASSIGN(frame, caller);
    return true;
}

/* mov $SYS_rt_sigreturn, %rax; syscall. Not every restorer has an entry in the unwind table. */
static bool is_signal_restorer(const struct module *module, uintptr_t address) {
    static const uint8_t code[] = {0x48, 0xc7, 0xc0, SYS_rt_sigreturn, 0, 0, 0, 0x0f, 0x05};
    return module_has_code(module, address, sizeof code) && memcmp((const void *)address, code, sizeof code) == 0;
}

static bool leave_signal_handler(void) {
    static const uint8_t saved_as[DWARF_REGISTERS] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                      REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                      REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    uintptr_t saved = frame.values[DWARF_RSP] + offsetof(ucontext_t, uc_mcontext.gregs);
    for (size_t number = 0; number < DWARF_REGISTERS; number++)
        if (!read_stack(saved + (saved_as[number] * WORD_BYTES), &frame.values[number]))
            return false;
    frame.was_interrupted = true;
    return true;
}

static bool find_code(uintptr_t instruction, struct module *module) {
    return module_containing(instruction, module) && module_has_code(module, instruction, 1);
}

void add_to_backtrace(struct backtrace *trace, uintptr_t instruction) {
    struct module module;
    bool is_own = is_runtime_code(instruction);
    if (!is_own && trace->count < BACKTRACE_FRAMES && find_code(instruction, &module))
        trace->instructions[trace->count++] = instruction;
}

void take_backtrace(struct backtrace *trace, struct known_damage damage) {
    /* One statement, so that all of the values belong to one instruction. The offsets go by DWARF's numbers. */
    __asm__ volatile("mov %%rbx, 3 * 8(%0)\n"
                     "mov %%rbp, 6 * 8(%0)\n"
                     "mov %%rsp, 7 * 8(%0)\n"
                     "mov %%r12, 12 * 8(%0)\n"
                     "mov %%r13, 13 * 8(%0)\n"
                     "mov %%r14, 14 * 8(%0)\n"
                     "mov %%r15, 15 * 8(%0)\n"
                     "lea (%%rip), %%rax\n"
                     "mov %%rax, 16 * 8(%0)"
                     :
                     : "c"(frame.values)
                     : "rax", "memory");
    frame.was_interrupted = true;
    known = damage;
    trace->count = 0;
    for (int steps = 0; steps < STEP_LIMIT && trace->count < BACKTRACE_FRAMES; steps++) {
        struct module module;
        uintptr_t instruction = frame.values[DWARF_RIP] - !frame.was_interrupted;
        if (!find_code(instruction, &module))
            return;
        bool is_restorer = is_signal_restorer(&module, frame.values[DWARF_RIP]);
        if (!is_restorer)
            add_to_backtrace(trace, instruction);
        if (!(is_restorer ? leave_signal_handler() : leave_function(&module, instruction)))
            return;
    }
}
