/* glibc's jmp_buf starts with eight saved registers, and each is a slot. */
#include "records/slots/jump_buffers.h"

#include "base/modules.h"
#include "process/report.h"
#include "records/data_table.h"
#include "records/mirror.h"
#include "records/slots/doubts.h"
#include "records/slots/entries.h"
#include "records/slots/listing.h"

#define SAVED_REGISTERS (int)(BAILEY_JUMP_BUFFER_BYTES / WORD_BYTES)
#define STACK_POINTER 6
#define RESUME_ADDRESS 7
/* rbp, rsp and the resume address are stored scrambled. */
#define IS_SCRAMBLED(index) ((index) == 1 || (index) >= 6)

static uintptr_t unscramble(uintptr_t word) {
    uintptr_t pointer_guard = 0;
    __asm__("movq %%fs:0x30, %0" : "=r"(pointer_guard));
    return __builtin_rotateright64(word, 17) ^ pointer_guard;
}

uintptr_t jump_buffer_stack(uintptr_t buffer) {
    return unscramble(load_word(buffer + (STACK_POINTER * WORD_BYTES)));
}

EXPORT void __bailey_jump_buffer_set(uintptr_t buffer) {
    hidden_enter_from_hardened();
    /* A function that calls setjmp keeps its locals' records in the table, and inline code may write those unseen. */
    if (hidden_state()->has_mirrors && !is_in_mirror_zone(buffer))
        leave_trace_in_mirror();
    records_define_registers(buffer);
}

static bool follows_call(uintptr_t address) {
    const uint8_t *code = (const uint8_t *)address;
    return code[-5] == 0xe8 || (code[-6] == 0xff && code[-5] == 0x15);
}

/* Foreign code's setjmp leaves no record. Such a buffer resumes just after a call, in foreign code outside libc. */
static bool was_set_by_foreign_code(uintptr_t resume) {
    const size_t call_bytes = 6;
    struct module module;
    return module_containing(resume, &module) && module_has_code(&module, resume - call_bytes, call_bytes + 1) &&
           !is_system_address(&module, resume) && !is_hardened_code(resume) && follows_call(resume);
}

/* The saved register that differs from its record, the resume address first, or -1. */
static int changed_register(uintptr_t buffer, const char *site) {
    int index = registers_match_quickly(buffer) ? -1 : SAVED_REGISTERS - 1;
    while (index >= 0 && record_for(LOG_CHECK_JUMP_BUFFER, buffer + (index * WORD_BYTES), site) ==
                             load_word(buffer + (index * WORD_BYTES)))
        index--;
    return index;
}

static uintptr_t resume_word(uintptr_t buffer) {
    return load_word(buffer + (RESUME_ADDRESS * WORD_BYTES));
}

void jump_buffer_send(uintptr_t buffer, uint64_t position) {
    uintptr_t resume = resume_word(buffer);
    /* The doubt needs no violation: the receiver leaves the buffer without records, and longjmp reports that. */
    if (changed_register(buffer, NULL) >= 0 && !was_set_by_foreign_code(unscramble(resume)))
        send_voucher(resume, doubt(resume, &(struct violation){0}), position);
}

void jump_buffer_receive(uintptr_t buffer, uint64_t position) {
    if (receive_voucher(resume_word(buffer), position) == resume_word(buffer))
        records_define_registers(buffer);
    else
        records_forget(buffer, BAILEY_JUMP_BUFFER_BYTES);
}

EXPORT void __bailey_jump_buffer_check(uintptr_t buffer, const char *site) {
    hidden_enter_from_hardened();
    int changed = changed_register(buffer, site);
    uintptr_t resume_slot = buffer + (RESUME_ADDRESS * WORD_BYTES);
    if (LIKELY(changed < 0) || listing_of(&site) != UNLISTED ||
        was_set_by_foreign_code(unscramble(load_word(resume_slot)))) {
        uintptr_t target = jump_buffer_stack(buffer);
        roll_back_unless_on_own_stack(target, CALLER);
        if (UNLIKELY(data_in_use()))
            data_follow_jump((uintptr_t)__builtin_frame_address(0), target);
        return;
    }

    uintptr_t slot = buffer + (changed * WORD_BYTES);
    struct violation violation = {
        .kind = "jump-buffer",
        .problem = "overwritten before a longjmp",
        .site = site,
        .slot = slot,
        .expected = IS_SCRAMBLED(changed) ? unscramble(record_get(slot)) : record_get(slot),
        .found = IS_SCRAMBLED(changed) ? unscramble(load_word(slot)) : load_word(slot),
    };
    if (!record_get(resume_slot)) {
        violation.problem = "no record of a setjmp, before a longjmp";
        violation.expectation = "nothing: no setjmp has filled this buffer";
    }
    report_violation(&violation);
}
