#include "integrity/traps.h"

    .text
    .globl bailey_trap_stubs
    .hidden bailey_trap_stubs
    .type bailey_trap_stubs, @function
    .balign TRAP_BYTES
bailey_trap_stubs:
    .cfi_startproc
    .set index, 0
    .rept TRAP_COUNT
    endbr64
    movl $index, %edi
    jmp bailey_trap_called
    .balign TRAP_BYTES, 0xcc
    .set index, index + 1
    .endr
    .cfi_endproc
    .size bailey_trap_stubs, . - bailey_trap_stubs

    .section .note.GNU-stack, "", @progbits
