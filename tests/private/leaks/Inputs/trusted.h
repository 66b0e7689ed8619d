// Where secrets come from, and the ways in which they may leave.
#include <bailey/private.h>
#include <stddef.h>

BAILEY_TRUSTED void read_password(const char *user, BAILEY_PRIVATE char *password, size_t size);
BAILEY_TRUSTED int same_password(BAILEY_PRIVATE const char *first, BAILEY_PRIVATE const char *second);
BAILEY_TRUSTED void read_private_file(BAILEY_PRIVATE char *contents, size_t size);
BAILEY_TRUSTED void read_public_file(char *contents, size_t size);
BAILEY_TRUSTED void decrypt(const char *ciphertext, BAILEY_PRIVATE char *text, size_t size);
BAILEY_TRUSTED void send_encrypted(BAILEY_PRIVATE const char *text, size_t size);
BAILEY_TRUSTED void send_clear(const char *text, size_t size);
BAILEY_TRUSTED unsigned long hash(BAILEY_PRIVATE const void *bytes, size_t size);
BAILEY_TRUSTED int has_hash(BAILEY_PRIVATE const void *BAILEY_PRIVATE bytes, size_t size, unsigned long expected);
