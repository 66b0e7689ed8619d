/* Calls a BAILEY_TRUSTED function for untrusted code. r11 leads to its struct bailey_portal, so this has no prefix: only
 * a portal's own two instructions come here. trusted.c does all that needs no assembly. */

/* The frame is a struct trusted_call: arguments for the stack, 14 registers and the portal. */
#define STACK_BYTES 512
#define REGISTER(place) (STACK_BYTES + 8 * (place))(%rsp)
#define FRAME_BYTES (STACK_BYTES + 8 * 15)

.macro save_each first, registers:vararg
    .set place, \first
    .irp register, \registers
    movq %\register, REGISTER(place)
    .set place, place + 1
    .endr
.endm

.macro load_each first, registers:vararg
    .set place, \first
    .irp register, \registers
    movq REGISTER(place), %\register
    .set place, place + 1
    .endr
.endm

    .text
    .globl __bailey_private_portal
    .type __bailey_private_portal, @function
__bailey_private_portal:
    .cfi_startproc
    sub $FRAME_BYTES, %rsp
    .cfi_adjust_cfa_offset FRAME_BYTES
    save_each 0, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, r11
    mov %rsp, %rdi
    mov %r10, %rsi
    mov FRAME_BYTES(%rsp), %rdx
    call check_trusted_call
    load_each 0, rdi, rsi, rdx, rcx, r8, r9, xmm0, xmm1, xmm2, xmm3, xmm4, xmm5, xmm6, xmm7, r11
    mov $8, %eax
    call *(%r11)
    save_each 0, rax, rdx, xmm0, xmm1
    mov %rsp, %rdi
    call finish_trusted_call
    load_each 0, rax, rdx, xmm0, xmm1
    add $FRAME_BYTES, %rsp
    .cfi_adjust_cfa_offset -FRAME_BYTES
    ret
    .cfi_endproc
    .size __bailey_private_portal, . - __bailey_private_portal

    .section .note.GNU-stack, "", @progbits
