/* All that may make public data from a password. trusted.c is built with -fbailey-trusted. */
#ifndef TRUSTED_H
#define TRUSTED_H

#include <bailey/private.h>
#include <stddef.h>

enum { MOST_SEAL_OVERHEAD = 15, HASH_BYTES = 256 };

/* These three return the length of what they wrote, or 0 if they fail. Equal passwords are sealed alike. */
BAILEY_TRUSTED size_t seal_password(BAILEY_PRIVATE const char *password, size_t length, unsigned char *sealed,
                                    size_t room);
BAILEY_TRUSTED size_t open_password(const unsigned char *sealed, size_t length, BAILEY_PRIVATE char *password,
                                    size_t room);
/* The scheme is {SSHA}, {SHA}, {SMD5} or {MD5}. */
BAILEY_TRUSTED size_t hash_password(const char *scheme, BAILEY_PRIVATE const char *password, size_t length,
                                    BAILEY_PRIVATE char *hash, size_t room);

/* What is stored is a password, or its hash. */
BAILEY_TRUSTED int password_matches(BAILEY_PRIVATE const char *stored, size_t stored_length,
                                    BAILEY_PRIVATE const char *offered, size_t length);

#endif
