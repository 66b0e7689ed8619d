/* One of everything that the verifier understands. */
stub set_jump, __bailey_public_setjmp, SHOWS_RAX | TAKES(1) | BAILEY_RETURNS_TWICE
stub leave_jumps, __bailey_private_leave_jumps, HIDES_ALL
stub elsewhere, in_a_library, SHOWS_RAX | TAKES(1)

portal decrypt_portal, .data.rel.ro, HIDES_ALL | TAKES(1)
function trusted, HIDES_ALL | TAKES(1)
    lea decrypt_portal(%rip), %r11
    jmp *__bailey_private_portal@GOTPCREL(%rip)

function takes_public, SHOWS_RAX | TAKES(1)
    mov 8(%edi), %rax
    ret

function takes_private, HIDES_ALL
    confine %edi, %rdi
    mov %rsi, -8(%rdi)
    test %esi, %esi
    je 1f
    movups (%rdi), %xmm0
1:  ret

function takes_float, HIDES_ALL | BAILEY_TAKES_FLOATS(1) | BAILEY_TAKES_BUFFER
    addsd constant(%rip), %xmm0
    movsd %xmm0, (%r10d)
    ret

function gives_x87, (HIDES_ALL & ~BAILEY_HIDES_X87) | BAILEY_RETURNS_X87
    fld1
    ret

function chooses, SHOWS_RAX | TAKES(2)
    push %rbx
    mov __bailey_private_thread@gottpoff(%rip), %rbx
    mov %fs:8(%rbx), %rbx
    and $1, %edi
    lea choices(%rip), %rax
    movslq (%rax,%rdi,4), %rdi
    add %rax, %rdi
    jmp *%rdi
1:  check %rsi, SHOWS_RAX
    call *%rsi
2:  mov %rbx, %rax
    pop %rbx
    ret

    .section .rodata
choices: .long 1b - choices, 2b - choices
constant: .quad 1, 2
    .data
variable: .quad 0
    .section bailey_private_addresses, "aw"
slot: .quad 0
    .text
