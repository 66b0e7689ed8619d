// For a program that knows of sealed_evp.c, and wants to save its copying.
#ifndef SEALED_EVP_H
#define SEALED_EVP_H

#include <openssl/evp.h>

// A buffer that the context writes its output to directly, with room for that of `size` bytes of input. It may hold the
// input too. `free` accepts it, and it goes with the context at the latest. NULL on failure.
unsigned char *sealed_evp_buffer(EVP_CIPHER_CTX *context, size_t size);

#endif
