#include "integrity/traps.h"

#include "core/fatal.h"
#include "core/hidden.h"
#include "core/modules.h"
#include "integrity/entries.h"

extern const char bailey_trap_stubs[];

static void copy_words(uintptr_t HIDDEN *to, const struct violation *from) {
    HIDDEN_WRITING;
    for (size_t index = 0; index < sizeof *from / WORD_BYTES; index++)
        to[index] = ((const unaligned_word *)from)[index];
}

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
    copy_words(evidence(trap), violation);
    return (uintptr_t)bailey_trap_stubs + (trap * TRAP_BYTES);
}

bool is_trap(uintptr_t address) {
    uintptr_t offset = address - (uintptr_t)bailey_trap_stubs;
    return offset < (uintptr_t)TRAP_COUNT * TRAP_BYTES && offset % TRAP_BYTES == 0;
}

_Noreturn void bailey_trap_called(uint32_t trap) {
    hidden_enter();
    struct violation violation;
    for (size_t index = 0; index < sizeof violation / WORD_BYTES; index++)
        ((unaligned_word *)&violation)[index] = evidence(trap)[index];
    struct module module;
    if (!module_containing((uintptr_t)violation.site, &module))
        violation.site = "a closed library\0?\0000\0";
    if (violation.kind)
        report_violation(&violation);
    die_by_abort_signal();
}
