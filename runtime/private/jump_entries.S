/* The parts of setjmp and longjmp that handle registers: see jumps.c. */
#include "abi/private.h"

#define SETJMP_WORD ((BAILEY_HIDES_ALL & ~BAILEY_HIDES_RAX) | BAILEY_RETURNS_TWICE)

.macro entry name, word
    .balign 16
    .long 0, \word
    .quad BAILEY_PRIVATE_MAGIC
    .globl \name
    .type \name, @function
\name:
.endm

    .text

    entry __bailey_public_setjmp, (SETJMP_WORD | BAILEY_TAKES_INTEGERS(1))
    mov $1, %esi
    jmp save_registers

    entry __bailey_public__setjmp, (SETJMP_WORD | BAILEY_TAKES_INTEGERS(1))
    xor %esi, %esi
    jmp save_registers

    entry __bailey_public___sigsetjmp, (SETJMP_WORD | BAILEY_TAKES_INTEGERS(2))
save_registers:
    .cfi_startproc
    sub $72, %rsp
    .cfi_adjust_cfa_offset 72
    mov %rbx, 0(%rsp)
    mov %rbp, 8(%rsp)
    mov %r12, 16(%rsp)
    mov %r13, 24(%rsp)
    mov %r14, 32(%rsp)
    mov %r15, 40(%rsp)
    lea 80(%rsp), %rax
    mov %rax, 48(%rsp)
    mov 72(%rsp), %rax
    mov %rax, 56(%rsp)
    mov %rsp, %rdx
    call remember_jump
    add $72, %rsp
    .cfi_adjust_cfa_offset -72
    ret
    .cfi_endproc

    entry __bailey_private_leave_jumps, BAILEY_HIDES_ALL
    lea 8(%rsp), %rdi
    jmp leave_jumps

    .globl resume_jump
    .hidden resume_jump
    .type resume_jump, @function
resume_jump:
    mov %rsi, %rax
    mov 0(%rdi), %rbx
    mov 8(%rdi), %rbp
    mov 16(%rdi), %r12
    mov 24(%rdi), %r13
    mov 32(%rdi), %r14
    mov 40(%rdi), %r15
    mov 48(%rdi), %rsp
    jmp *56(%rdi)

    .section .note.GNU-stack, "", @progbits
