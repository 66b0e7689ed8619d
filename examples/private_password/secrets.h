/* All that may see minizip's password in the clear. secrets.c is built without -fbailey-private. */
#ifndef SECRETS_H
#define SECRETS_H

#include <bailey/private.h>
#include <stddef.h>

enum { PASSWORD_BYTES = 256, CIPHER_HEADER_BYTES = 12 };

/* Reads one line of standard input. Returns 0 if it is empty or does not fit. */
BAILEY_TRUSTED int read_password(BAILEY_PRIVATE char *password, size_t size);

/* Starts to encrypt a file, and returns the length of its header. There is one cipher, so one file is open at a time.
 */
BAILEY_TRUSTED unsigned start_cipher(BAILEY_PRIVATE const char *password, unsigned long crc, unsigned char *header,
                                     size_t size);
BAILEY_TRUSTED void encipher(unsigned char *bytes, size_t size);

#endif
