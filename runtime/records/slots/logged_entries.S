/* The start of the entry points that every check and store reaches under `bailey run`. Written in C, they spend a third
 * of their time saving registers. Whatever they cannot finish goes to first_stages.c. They keep every general register
 * but r11 and the result. */
#include "abi/hardened.h"
#include "abi/log.h"
#include "records/in_flight.h"
#include "records/slots/first_stages.h"

#define LOG(offset) %gs:HIDDEN_LOG + offset

.macro entry name
    .globl \name
    .type \name, @function
    .p2align 5
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro save registers:vararg
    .irp register, \registers
    push \register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro restore registers:vararg
    .irp register, \registers
    pop \register
    .cfi_adjust_cfa_offset -8
    .endr
.endm

/* (slot, value, site). Returns the value if the monitor is known to agree, and the record does too. */
.macro check name
entry __bailey_\name
    mov %edi, %eax
    and $KNOWN_MASK, %eax
    cmp %gs:HIDDEN_KNOWN_TO_MONITOR(, %rax, 2), %rdi
    jne \name\()_logging
    cmp %gs:HIDDEN_KNOWN_TO_MONITOR + 8(, %rax, 2), %rsi
    jne \name\()_logging
    mov %rdi, %rax
    mov %rdi, %r11
    shr $3, %rax
    shr $BAILEY_CHUNK_SHIFT, %r11
    add %gs:BAILEY_RECORD_DIRECTORY(, %r11, 8), %rax
    jns \name\()_logging
    movzwl %gs:(%rax, %rax), %eax
    mov %gs:BAILEY_VALUES(, %rax, 8), %rax
    btc $63, %rax
    cmp %rsi, %rax
    jne \name\()_logging
    ret
end __bailey_\name
.endm

    .text
check check_call
check check_pass
check check_vtable

/* (slot, value). Does all for an aligned slot and a value that is at home, in a process with one thread. */
entry __bailey_define
    cmpb $0, %gs:FIXED_LOGS_QUICKLY
    je define_unlogged
    cmpb $0, LOG(LOG_ALONE)
    je define_logging
    save %rax, %rcx, %rdx, %r8
    /* The rotation makes a misaligned slot look too high. r11 becomes half the record's offset. */
    mov %rdi, %r11
    ror $3, %r11
    mov %r11, %rax
    shr $BAILEY_CHUNK_SHIFT - 3, %rax
    cmp $USER_ADDRESS_LIMIT >> BAILEY_CHUNK_SHIFT, %rax
    jae .Lslowly
    add %gs:BAILEY_RECORD_DIRECTORY(, %rax, 8), %r11
    jns .Lslowly
    lea BAILEY_HOME_BIAS(%rsi), %edx
    shr $BAILEY_HOME_SHIFT, %edx
    and $BAILEY_HOME_COUNT - 1, %edx
    test %rsi, %rsi
    jle .Lnot_an_address
    mov %gs:BAILEY_VALUES(, %rdx, 8), %rax
    btc $63, %rax
    cmp %rsi, %rax
    jne .Lslowly
.Lhas_index:
    movq %rax, %xmm1
    movzwl %gs:(%r11, %r11), %eax
    cmp %edx, %eax
    je .Ldone
    cmp $INDEX_IN_FLIGHT, %eax
    je .Lslowly
    movw $INDEX_IN_FLIGHT, %gs:(%r11, %r11)

    mov LOG(LOG_HEAD), %r8
    cmp LOG(LOG_CHECKED), %r8
    jb .Lfinish
    mov %r8d, %ecx
    and $LOG_CELL_COUNT - 1, %ecx
    mov %r8, %rax
    shr $LOG_LAP_SHIFT, %rax
    or $1 << (63 - LOG_INDEX_SHIFT), %edx /* LOG_SHORT, once it is shifted */
    shl $LOG_INDEX_SHIFT, %rdx
    or %rdi, %rdx
    prefetchw LOG(LOG_CELLS + LOG_PREFETCH_BYTES)(, %rcx, 8)
    cmpxchg %rdx, LOG(LOG_CELLS)(, %rcx, 8)
    jne .Lfinish
    inc %r8
    mov %r8, LOG(LOG_HEAD)

    movq %rdi, %xmm0
    punpcklqdq %xmm1, %xmm0
    mov %edi, %eax
    and $KNOWN_MASK, %eax
    movdqa %xmm0, %gs:HIDDEN_KNOWN_TO_MONITOR(, %rax, 2)
    shr $LOG_INDEX_SHIFT, %rdx
    mov %dx, %gs:(%r11, %r11)
    add %r11, %r11
    shr $BAILEY_MARK_SHIFT, %r11
    cmpb $BAILEY_MARKED, %gs:(%r11)
    jne .Lslowly
.Ldone:
    .cfi_remember_state
    restore %r8, %rdx, %rcx, %rax
    ret
    .cfi_restore_state
.Lnot_an_address:
    movabs $BAILEY_RECORD_NULL, %rax
    jz .Lhas_index
.Lslowly:
    .cfi_remember_state
    restore %r8, %rdx, %rcx, %rax
    jmp define_slowly
    .cfi_restore_state
.Lfinish:
    restore %r8, %rdx, %rcx, %rax
    jmp finish_define
end __bailey_define

    .section .note.GNU-stack, "", @progbits
