# One unit with the marks that the plugin leaves, written out so that these tests need no plugin.
        .text
        .long   .Lname - marked
        .long   0
        .byte   0xba, 0x11, 0xe7, 0xf0, 0x0d, 0xc0, 0xde, 0xcc
        .globl  marked
        .hidden marked
        .type   marked, @function
marked:
        .cfi_startproc
        ret
        .cfi_endproc

        .globl  unmarked
        .type   unmarked, @function
unmarked:
        .cfi_startproc
        wrpkru
        mov     $0x2fae0f48, %eax
        jmp     puts@PLT
        .cfi_endproc
        .size   unmarked, . - unmarked

        .section .rodata
.Lname: .asciz  "marked (a.c:1)"

        .section .note.bailey, "a", @note
        .balign 4
        .long   7, 4, 1
        .asciz  "Bailey"
        .balign 4
        .long   1

        .section .bailey.summary, "", @progbits
        .ascii  "\0\0{\"format\":1,\"returns\":\"split\",\"guard\":\"none\",\"exact_checks\":3,\"later\":[],\"relaxed\":["
        .ascii  "{\"function\":\"f\\u001b\\u009b\",\"file\":\"a.c\",\"line\":1,\"reason\":\"new-reason\"},"
        .ascii  "{\"function\":\"f\",\"line\":2,\"reason\":\"foreign-call\",\"callee\":\"marked\"},"
        .ascii  "{\"function\":\"f\",\"line\":3,\"reason\":\"foreign-call\",\"callee\":\"unmarked\"},"
        .ascii  "{\"function\":\"f\",\"line\":3,\"reason\":\"foreign-call\",\"callee\":\"unmarked\"},"
        .ascii  "{\"function\":\"f\",\"line\":4,\"reason\":\"foreign-call\",\"callee\":\"\"}]}\n"

        .section .note.GNU-stack, "", @progbits
