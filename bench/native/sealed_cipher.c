// sealed_cipher ROUNDS: times AES-256-GCM in a sealed context of examples/domains/openssl, beside an ordinary one.
#include "../../examples/domains/openssl/sealed_evp.h"
#include "timing.h"

#include <err.h>
#include <stdlib.h>

enum { LARGEST = 32 << 10, ROOM = LARGEST + EVP_MAX_BLOCK_LENGTH };

EVP_CIPHER_CTX *__real_EVP_CIPHER_CTX_new(void);
__typeof__(EVP_EncryptInit_ex) __real_EVP_EncryptInit_ex;
__typeof__(EVP_EncryptUpdate) __real_EVP_EncryptUpdate;

static const unsigned char key[32], iv[12];
static unsigned char input[LARGEST], output[ROOM], *shared_output;
static EVP_CIPHER_CTX *ordinary, *sealed;
static int size, written;

static void require(int succeeded) {
    if (!succeeded)
        errx(1, "a call of OpenSSL failed");
}

static void encrypt_ordinarily(void) {
    require(__real_EVP_EncryptUpdate(ordinary, output, &written, input, size));
}

static void encrypt_and_copy(void) {
    require(EVP_EncryptUpdate(sealed, output, &written, input, size));
}

static void encrypt_in_place(void) {
    require(EVP_EncryptUpdate(sealed, shared_output, &written, input, size));
}

int main(int argc, char **argv) {
    long rounds = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (rounds <= 0)
        errx(2, "usage: sealed_cipher ROUNDS");
    require((ordinary = __real_EVP_CIPHER_CTX_new()) && (sealed = EVP_CIPHER_CTX_new()));
    require(__real_EVP_EncryptInit_ex(ordinary, EVP_aes_256_gcm(), NULL, key, iv));
    require(EVP_EncryptInit_ex(sealed, EVP_aes_256_gcm(), NULL, key, iv));
    require((shared_output = sealed_evp_buffer(sealed, LARGEST)) != NULL);
    for (long round = 0; round < rounds; round++) {
        size = 1 << 10;
        print_pair("1 KiB, output copied", encrypt_and_copy, encrypt_ordinarily, round);
        print_pair("1 KiB, no copy", encrypt_in_place, encrypt_ordinarily, round);
        size = LARGEST;
        print_pair("32 KiB, output copied", encrypt_and_copy, encrypt_ordinarily, round);
        print_pair("32 KiB, no copy", encrypt_in_place, encrypt_ordinarily, round);
    }
    return 0;
}
