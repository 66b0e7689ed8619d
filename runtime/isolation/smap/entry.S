/* What the host side cannot say in C. host.h has the prototypes. */
#include <sys/syscall.h>

/* In struct kvm_regs. */
#define RBX 8
#define RSP 48
#define RBP 56
#define R12 96
#define R13 104
#define R14 112
#define R15 120
#define RIP 128

#define RESTART_CALL -512

.macro label name
    .globl \name
    .hidden \name
\name:
.endm

.macro function name
    .type \name, @function
    label \name
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text
function smap_enter
    popq RIP(%rdi)
    .cfi_undefined %rip
    mov %rsp, RSP(%rdi)
    mov %rbx, RBX(%rdi)
    mov %rbp, RBP(%rdi)
    mov %r12, R12(%rdi)
    mov %r13, R13(%rdi)
    mov %r14, R14(%rdi)
    mov %r15, R15(%rdi)
    mov %rdi, %rsp
    call run_processor
end smap_enter

/* From the test up to the `syscall`, a signal's handler moves the thread to smap_call_abandoned. That includes a call
 * which the kernel has wound back for SA_RESTART. */
function smap_interruptible_call
    mov %rsi, %rax
    mov %rdx, %r11
    mov 8(%rdi), %rsi
    mov 16(%rdi), %rdx
    mov 24(%rdi), %r10
    mov 32(%rdi), %r8
    mov 40(%rdi), %r9
    mov (%rdi), %rdi
label smap_call_begins
    cmpl $0, (%r11)
    jne smap_call_abandoned
    syscall
label smap_call_done
    ret
label smap_call_abandoned
    mov $RESTART_CALL, %rax
    ret
end smap_interruptible_call

function smap_clone
    .cfi_undefined %rip
    mov %rcx, %r10
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  call run_processor
end smap_clone

function smap_exit
    mov %rsi, %rax
    movl $0, (%rdx)
    syscall
    ud2
end smap_exit

    .section .note.GNU-stack, "", @progbits
