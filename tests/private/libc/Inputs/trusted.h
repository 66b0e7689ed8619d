#ifndef TRUSTED_H
#define TRUSTED_H

#include <bailey/private.h>
#include <stddef.h>

/* Writes the marker, over and over, and then a null. */
BAILEY_TRUSTED void load_secret(BAILEY_PRIVATE char *out, size_t size);
/* Makes a pointer public, so that the compiler does not know what it leads to. */
BAILEY_TRUSTED void *disguise(BAILEY_PRIVATE const void *BAILEY_PRIVATE pointer);
/* The address of a marker in trusted memory. */
BAILEY_TRUSTED void *trusted_marker(void);
/* Leaves markers in libc's free blocks, and below the machine stack's top. */
BAILEY_TRUSTED void litter(void);
BAILEY_TRUSTED void set_handler_again(int signal_number);
/* A key for thread-specific data whose value spells the marker. */
BAILEY_TRUSTED unsigned trusted_key(void);

BAILEY_TRUSTED void reveal(void *out, size_t room, BAILEY_PRIVATE const void *bytes, size_t size);
BAILEY_TRUSTED void show_text(BAILEY_PRIVATE const char *BAILEY_PRIVATE text);
BAILEY_TRUSTED void show_number(BAILEY_PRIVATE double number);

#endif
