#include "integrity/traps.h"

#include "core/fatal.h"
#include "core/hidden.h"
#include "core/modules.h"
#include "integrity/entries.h"

extern const char bailey_trap_stubs[];

static uintptr_t HIDDEN *evidence(size_t trap) {
    return HIDDEN_AT(uintptr_t, HIDDEN_TRAPS + (trap * sizeof(struct violation)));
}

uintptr_t defer_violation(const struct violation *violation) {
    if (hidden_state()->log_only) {
        /* A trial must not change what the program computes. */
        if (is_loaded_code(violation->found))
            report_violation(violation);
        return violation->found;
    }
    /* Places may share a trap. That can only blur the report: every trap ends the process. */
    size_t trap = ((uintptr_t)violation->site * 0x9e3779b97f4a7c15 >> 32) % TRAP_COUNT;
    HIDDEN_WRITING;
    hidden_store(evidence(trap), violation, sizeof *violation);
    return (uintptr_t)bailey_trap_stubs + (trap * TRAP_BYTES);
}

bool is_trap(uintptr_t address) {
    uintptr_t offset = address - (uintptr_t)bailey_trap_stubs;
    return offset < (uintptr_t)TRAP_COUNT * TRAP_BYTES && offset % TRAP_BYTES == 0;
}

_Noreturn void bailey_trap_called(uint32_t trap) {
    hidden_enter();
    struct violation violation;
    hidden_load(&violation, evidence(trap), sizeof violation);
    struct module module;
    if (!module_containing((uintptr_t)violation.site, &module))
        violation.site = "a closed library\0?\0000\0";
    if (violation.kind)
        report_violation(&violation);
    die_by_abort_signal();
}
