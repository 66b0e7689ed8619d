/* long kernel_call6(a, b, c, d, e, f, long number)
 *
 * The `syscall` instruction behind KERNEL_CALL. The gate of `bailey run` knows it by its address, and lets no other
 * instruction change protected mappings. */
#include <sys/syscall.h>

    .text
    .globl kernel_call6, kernel_call_return
    .hidden kernel_call6, kernel_call_return
    .type kernel_call6, @function
kernel_call6:
    .cfi_startproc
    mov %rcx, %r10
    mov 8(%rsp), %rax
    syscall
kernel_call_return:
    ret
    .cfi_endproc
    .size kernel_call6, . - kernel_call6

/* The same for a domain, whose deadline may end the call. The gate trusts this one no more than any other. */
    .globl interruptible_call6, interruptible_call_return
    .hidden interruptible_call6, interruptible_call_return
    .type interruptible_call6, @function
interruptible_call6:
    .cfi_startproc
    mov %rcx, %r10
    mov 8(%rsp), %rax
    syscall
interruptible_call_return:
    ret
    .cfi_endproc
    .size interruptible_call6, . - interruptible_call6

/* Debuggers and the unwinder know a signal frame by these exact bytes, and look up the address before them. */
    .globl return_from_signal
    .hidden return_from_signal
    .type return_from_signal, @function
    nop
return_from_signal:
    movq $SYS_rt_sigreturn, %rax
    syscall
    .size return_from_signal, . - return_from_signal

    .globl kernel_calls_end
    .hidden kernel_calls_end
kernel_calls_end:

    .section .note.GNU-stack, "", @progbits
