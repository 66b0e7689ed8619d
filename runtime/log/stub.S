/* {long result, uintptr_t copy} log_stub(a, b, c, d, e, f, long number, uint64_t signals)
 *
 * Makes a system call, unless a signal has been delivered since `signals` was read: its handler may have logged events.
 * The gate lets calls pass from the copy of this code in the stub's page. When a signal finds a thread there, the
 * monitor moves the thread here, where it can be unwound, and where a restarted call is held. `copy` is the
 * start of the code in which the call ended, and so tells whether that has happened. */
#include "abi/log.h"

    .text
    .globl log_stub, log_stub_end
    .hidden log_stub, log_stub_end
    .type log_stub, @function
log_stub:
.Lstart:
    .cfi_startproc
    mov %rcx, %r10
    mov 8(%rsp), %rax
    mov 16(%rsp), %rcx
    cmp %gs:HIDDEN_LOG + LOG_SIGNALS, %rcx
    jne 1f
    syscall
    lea .Lstart(%rip), %rdx
    ret
1:  movabs $1 << 63, %rax /* NOT_MADE */
    ret
    .cfi_endproc
log_stub_end:
    .size log_stub, . - log_stub

    .section .note.GNU-stack, "", @progbits
