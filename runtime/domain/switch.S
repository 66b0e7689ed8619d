/* Sets PKRU from a value with SWITCH_KEYS. The no-op is the tag that base/keys.h explains. */
.macro switch_keys value, low_half
    testq \value, \value
    jz 1f
    movl \low_half, %eax
    xorl %ecx, %ecx
    xorl %edx, %edx
    wrpkru
    nopl 0x59454b42(%rax)
1:
.endm

.macro function name
    .globl \name
    .hidden \name
    .type \name, @function
\name:
.endm

    .text

/* The unwinder asks the personality about this frame before it unwinds anything, and finds no frame beyond it. */
function bailey_domain_enter
    .cfi_startproc
    .cfi_personality 0x1b, bailey_domain_personality
    .cfi_undefined %rip
    pushq %rbp
    pushq %rbx
    pushq %r12
    pushq %r13
    pushq %r14
    pushq %r15
    pushq %rax
    stmxcsr (%rsp)
    fnstcw 4(%rsp)
    movq %rsp, %gs:(%rcx)
    movq %rdi, %r10
    movq %rsi, %rdi
    movq %rdx, %r9
    switch_keys %r8, %r8d
    movq %r9, %rsp
    xorl %ebp, %ebp
    callq *%r10

    movq %rax, %rbx
    callq bailey_domain_way_out
    movq %rax, %rsp
    movq %rdx, %r8
    switch_keys %r8, %r8d
    movq %rbx, %rax
    xorl %edx, %edx
.Lreturn:
    popq %rcx
    popq %r15
    popq %r14
    popq %r13
    popq %r12
    popq %rbx
    popq %rbp
    retq
    .cfi_endproc
    .size bailey_domain_enter, . - bailey_domain_enter

function bailey_domain_abandon
    movq %rdi, %rsp
    switch_keys %rsi, %esi
    cld
    fnclex
    emms
    fldcw 4(%rsp)
    ldmxcsr (%rsp)
    movl $1, %edx
    jmp .Lreturn
    .size bailey_domain_abandon, . - bailey_domain_abandon

/* Locked, since another thread may be using the byte under a lock of the program's own. */
function bailey_probe_write
    lock orb $0, (%rdi)
    movl $1, %eax
    retq
    .size bailey_probe_write, . - bailey_probe_write

function bailey_probe_read
    movb (%rdi), %al
    movl $1, %eax
    retq
    .size bailey_probe_read, . - bailey_probe_read

function bailey_probe_failed
    xorl %eax, %eax
    retq
    .size bailey_probe_failed, . - bailey_probe_failed

    .section .note.GNU-stack, "", @progbits
