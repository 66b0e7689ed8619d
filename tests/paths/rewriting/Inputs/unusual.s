# The functions of assembly.c.
    .macro function name
    .globl \name
\name:
    .cfi_startproc
    .endm

    .macro fill_registers
    .set value, 1
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    mov $value, %\register
    .set value, value + 1
    .endr
    .endm

    .macro return_sum
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    add %\register, %rax
    .endr
    ret
    .cfi_endproc
    .endm

    .text
function do_nothing
    ret
    .cfi_endproc

function keep_all_across_call
    fill_registers
    call do_nothing
    return_sum

function keep_all_across_pointer
    fill_registers
    call *pointer(%rip)
    return_sum

# The red zone and the carry flag are live at the label too.
function keep_all_across_table
    lea 1f(%rip), %rax
    mov %rax, -8(%rsp)
    movq $0, -16(%rsp)
    fill_registers
    stc
    jmp *-8(%rsp)
1:  adc -16(%rsp), %rax
    return_sum

function set_carry
    stc
    ret
    .cfi_endproc

function carry_as_result
    xor %eax, %eax
    call set_carry
    setc %al
    ret
    .cfi_endproc

function count_with_loop
    xor %eax, %eax
    mov %rdi, %rcx
    jrcxz 2f
1:  inc %rax
    loop 1b
2:  ret
    .cfi_endproc

function skip_lock
    movq $0, -8(%rsp)
    test %rdi, %rdi
    jz 1f + 1
1:  lock incq -8(%rsp)
    mov -8(%rsp), %rax
    ret
    .cfi_endproc

function add_one
    inc %rax
    ret
    .cfi_endproc

function call_in_a_row
    xor %eax, %eax
    .rept 40
    call add_one
    .endr
    ret
    .cfi_endproc

function add_two_words
    mov 8(%rsp), %rax
    add 16(%rsp), %rax
    ret $16
    .cfi_endproc

function pop_arguments
    push $1
    push $2
    call add_two_words
    ret
    .cfi_endproc

function read_table
    lea table(%rip), %rax
    mov (%rax,%rdi,8), %rax
    ret
    .cfi_endproc

table:
    .quad 1, -1
    .asciz "a string among the code"

# Forty targets of one byte each.
function enter_crowd
    lea crowd(%rip), %rcx
    mov $1, %eax
    jmp *(%rcx,%rdi,8)
    .rept 40
1:  ret
    .pushsection .data.rel.ro.crowd, "aw"
    .ifndef crowd
crowd:
    .endif
    .quad 1b
    .popsection
    .endr
    .cfi_endproc

    .data
pointer:
    .quad do_nothing

    .section .note.GNU-stack, "", @progbits
