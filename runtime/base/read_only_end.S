/* Linked last, so that the RO_AFTER_START variables fill whole pages. */
    .section bailey_ro_after_start, "aw", @progbits
    .balign 4096

    .section .note.GNU-stack, "", @progbits
