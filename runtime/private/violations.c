#include "private/violations.h"

#include <dlfcn.h>
#include <string.h>
#include <ucontext.h>

#include "abi/private_services.h"
#include "base/kernel.h"
#include "base/text.h"
#include "private/space.h"
#include "private/threads.h"

void private_violation(const char *problem, uintptr_t caller) {
    __bailey_report_private(problem, &(uintptr_t){caller - 1}, 1);
}

void refuse_for(const char *portal, const char *problem, uintptr_t caller) {
    /* The program knows C23's functions by their usual names. */
    static const char c23[] = "__isoc23_";
    TEXT(text, 256);
    text_add(&text, portal + (strncmp(portal, c23, sizeof c23 - 1) == 0 ? sizeof c23 - 1 : 0));
    text_add(&text, " ");
    text_add(&text, problem);
    private_violation(text.bytes, caller);
}

void refuse(const char *problem) {
    refuse_for(this_thread->visit.portal, problem, this_thread->visit.caller);
}

void refuse_access(const char *portal, bool is_private, const void *start, bool is_write, uintptr_t caller) {
    TEXT(problem, 80);
    text_add(&problem, is_write ? "would write " : "would read ");
    bool is_in_private = private_holds(IS_PRIVATE, start, 1);
    if (!is_in_private && !private_holds(IS_PUBLIC, start, 1))
        text_add(&problem, "outside the public and private regions");
    else if (is_in_private == is_private || (is_private && !is_write))
        text_add(&problem, "past the end of its region");
    else
        text_add(&problem, is_private ? "private data to public memory" : "private memory as public");
    refuse_for(portal, problem.bytes, caller);
}

bool private_is_callable(const void *function, uint32_t forbidden) {
    /* The magic number must not appear in code, where it would mark a false function. */
    static const volatile uint64_t negated_magic = -BAILEY_PRIVATE_MAGIC;
    const struct bailey_private_prefix *place = (const struct bailey_private_prefix *)function - 1;
    struct dl_find_object module;
    if (_dl_find_object((void *)place, &module) != 0 || function >= module.dlfo_map_end)
        return false;
    struct bailey_private_prefix prefix;
    memcpy(&prefix, place, sizeof prefix);
    return prefix.magic + negated_magic == 0 && !(prefix.word & forbidden);
}

/* A stub calls this with no frame of its own, so its caller's return address is next on the stack. */
EXPORT _Noreturn __attribute__((force_align_arg_pointer)) void __bailey_private_bad_call(const void *target) {
    uintptr_t places[] = {CALLER - 1, ((const uintptr_t *)__builtin_frame_address(0))[2] - 1};
    __bailey_report_private(private_is_callable(target, 0) ? "call of a function whose labels or arguments do not fit"
                                                           : "call of what is not a labelled function",
                            places, sizeof places / sizeof *places);
}

void report_if_region_fault(const siginfo_t *fault, const ucontext_t *frame, bool is_handled) {
    uintptr_t address = (uintptr_t)fault->si_addr;
    if (fault->si_code <= 0 || address >= BAILEY_REGIONS_END || (uint32_t)address < BAILEY_REGION_MARGIN)
        return;
    bool is_private = address >= BAILEY_PRIVATE_BASE - (BAILEY_REGION_BYTES / 2);
    bool is_inside = private_holds(is_private, fault->si_addr, 1);
    if (is_handled && is_inside && region_owns_offset(is_private, address))
        return;
    const greg_t *registers = frame->uc_mcontext.gregs;
    TEXT(problem, 80);
    text_add(&problem, is_private ? "a private " : "a public ");
    text_add(&problem, registers[REG_ERR] & FAULT_WAS_WRITE ? "write " : "read ");
    if (is_inside && region_owns_offset(!is_private, address))
        text_add(&problem, is_private ? "was aimed at public memory" : "was aimed at private memory");
    else
        text_add(&problem, "left the memory that it may use");
    /* libc's copies keep no frame, so their caller is on top of the stack. */
    uintptr_t places[] = {registers[REG_RIP], load_word(registers[REG_RSP]) - 1,
                          this_thread ? this_thread->visit.caller - 1 : 0};
    __bailey_report_private(problem.bytes, places, sizeof places / sizeof *places);
}
