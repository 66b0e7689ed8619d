/* Linked first, so that the runtime can tell its own code from the rest of a static program. See code_end.S. */
    .text
    .globl runtime_code_start
    .hidden runtime_code_start
runtime_code_start:

    .section .note.GNU-stack, "", @progbits
