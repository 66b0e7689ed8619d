/* {long result, uintptr_t copy} stub(a, b, c, d, e, f, long number, uint64_t signals, long start)
 *
 * Makes a system call, unless a signal has been delivered since `signals` was read: its handler may have logged events,
 * or the thread may have been cancelled. The gate lets calls pass from the copy of stub_template in the stub's page.
 *
 * When a signal finds a thread there, the monitor moves it to the same place in log_stub, where it can be unwound. That
 * has a jump for the `syscall` instruction, so a call that has not begun, or is restarted, is left to libc. `copy` is
 * the start of the code in which the call ended. Only the gate reads `start`. */
#include "abi/log.h"

.macro STUB name, instruction:vararg
    .globl \name, \name\()_end
    .hidden \name, \name\()_end
    .type \name, @function
\name:
0:  .cfi_startproc
    mov %rcx, %r10
    mov 8(%rsp), %rax
    mov 16(%rsp), %rcx
    cmp %gs:HIDDEN_LOG + LOG_SIGNALS, %rcx
    jne 1f
2:  \instruction
    .org 2b + 2 /* fails if it is longer */
    lea 0b(%rip), %rdx
    ret
1:  movabs $1 << 63, %rax /* NOT_MADE */
    ret
    .cfi_endproc
\name\()_end:
    .size \name, . - \name
.endm

    .text
    STUB stub_template, syscall
    STUB log_stub, jmp 1f

    .section .note.GNU-stack, "", @progbits
