#include "abi/private.h"

#define HIDES_ALL BAILEY_HIDES_ALL
#define SHOWS_RAX (BAILEY_HIDES_ALL & ~BAILEY_HIDES_RAX)
#define TAKES(count) BAILEY_TAKES_INTEGERS(count)

.macro function name, word:vararg
    .text
    .balign 16, 0xcc
    .long 0, \word
    .quad BAILEY_PRIVATE_MAGIC
    .type \name, @function
\name:
.endm

.macro confine low, whole
    mov \low, \low
    bts $BAILEY_PRIVATE_BIT, \whole
.endm

.macro compare_prefix target, word:vararg
    movabs $-BAILEY_PRIVATE_MAGIC, %r11
    add -8(\target), %r11
    jne 8f
    testl $~(\word), -12(\target)
    jne 8f
.endm

.macro report target
8:  mov \target, %rdi
    call *__bailey_private_bad_call@GOTPCREL(%rip)
    ud2
.endm

.macro check target, word:vararg
    compare_prefix \target, \word
    jmp 9f
    report \target
9:
.endm

.macro stub name, symbol, word:vararg
    function \name, \word
    mov \symbol@GOTPCREL(%rip), %rax
    compare_prefix %rax, \word
    jmp *%rax
    report %rax
.endm

/* A struct bailey_portal for a function of one integer, which is public. */
.macro portal name, section, word:vararg
    .pushsection \section, "aw"
    .balign 8
\name:
    .quad decrypt, 0, 7f
    .long \word, 0, 1, 0, 0, 0
    .byte 0, 0, 0, 0xff
    .long 0, 4, 0
7:  .asciz "void decrypt(int)"
    .popsection
.endm

    .section .note.GNU-stack, "", @progbits
    .text
