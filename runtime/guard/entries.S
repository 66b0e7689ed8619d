/* The slow path of a guard check, in a form that costs the fast path no register:
 *
 *     push   ADDRESS
 *     push   SIZE
 *     call   *__bailey_guard_write_pushed@GOTPCREL(%rip)
 *     nopl   SITE-NEXT(%rax)      a 32-bit distance, from the end of this instruction
 *
 * The stack may have any alignment. The two words are popped, and every integer register is kept. */
#define NOP_BYTES 7

.macro entry name, judge
    .globl \name
    .type \name, @function
    .p2align 4
\name:
    .cfi_startproc
    /* The caller's unwind table does not know of the two words, so they count as part of this frame. */
    .cfi_def_cfa_offset 24
    .cfi_offset %rip, -24
    endbr64
    push %rbp
    .cfi_adjust_cfa_offset 8
    .cfi_offset %rbp, -32
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    and $-16, %rsp
    push %rdi
    push %rsi
    push %rdx
    push %r11
    mov 24(%rbp), %rdi
    mov 16(%rbp), %rsi
    mov 8(%rbp), %r11
    movslq NOP_BYTES - 4(%r11), %rdx
    lea NOP_BYTES(%r11, %rdx), %rdx
    call *\judge@GOTPCREL(%rip)
    pop %r11
    pop %rdx
    pop %rsi
    pop %rdi
    leave
    .cfi_def_cfa %rsp, 24
    .cfi_restore %rbp
    ret $16
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
    entry __bailey_guard_write_pushed, __bailey_guard_write
    entry __bailey_guard_read_pushed, __bailey_guard_read

    .section .note.GNU-stack, "", @progbits
