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

/* In place of a diverted `syscall` instruction, whose successor is in rcx. It keeps what that would keep. */
function bailey_domain_divert
    .cfi_startproc
    .cfi_def_cfa %rsp, 0
    .cfi_register %rip, %rcx
    leaq -128(%rsp), %rsp
    .cfi_def_cfa_offset 128
    pushq %rcx
    pushfq
    pushq %rbp
    movq %rsp, %rbp
    .cfi_def_cfa %rbp, 152
    .cfi_offset %rip, -136
    .cfi_offset %rbp, -152
    .irp argument, %r9, %r8, %r10, %rdx, %rsi, %rdi
    pushq \argument
    .endr
    movq %rax, %rdi
    movq %rsp, %rsi
    subq $512, %rsp
    andq $-16, %rsp
    fxsave64 (%rsp)
    cld
    callq domain_system_call
    fxrstor64 (%rsp)
    leaq -48(%rbp), %rsp
    .irp argument, %rdi, %rsi, %rdx, %r10, %r8, %r9
    popq \argument
    .endr
    popq %rbp
    popfq
    popq %rcx
    leaq 128(%rsp), %rsp
    jmpq *%rcx
    .cfi_endproc
    .size bailey_domain_divert, . - bailey_domain_divert

/* The function of a TLS descriptor, which is at rax. It gives the variable's distance from the thread pointer. */
function bailey_thread_local_descriptor
    movq 8(%rax), %rax
    subq %fs:0, %rax
    retq
    .size bailey_thread_local_descriptor, . - bailey_thread_local_descriptor

/* (has AVX, has AVX-512). Zeroes every register that a call may change. */
function bailey_clear_registers
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    pxor %xmm\number, %xmm\number
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    pxor %mm\number, %mm\number
    .endr
    emms
    testb %dil, %dil
    jz 1f
    vzeroupper
    testb %sil, %sil
    jz 1f
    .irp number, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
    vpxord %zmm\number, %zmm\number, %zmm\number
    .endr
    .irp number, 0, 1, 2, 3, 4, 5, 6, 7
    kxorw %k\number, %k\number, %k\number
    .endr
1:
    .irp register, %eax, %ecx, %edx, %esi, %edi, %r8d, %r9d, %r10d, %r11d
    xorl \register, \register
    .endr
    retq
    .size bailey_clear_registers, . - bailey_clear_registers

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
