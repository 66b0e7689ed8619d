/* Linked after all of the runtime's code. See code_start.S. */
    .text
    .globl runtime_code_end
    .hidden runtime_code_end
runtime_code_end:

    .section .note.GNU-stack, "", @progbits
