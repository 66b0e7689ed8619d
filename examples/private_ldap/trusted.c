/* Passwords are sealed with AES key wrap (RFC 5649), which is authenticated and needs no nonce. */
#include "trusted.h"

#include <err.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/modes.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SALT_BYTES = 4 };

static const struct scheme {
    const char *name;
    const EVP_MD *(*digest)(void);
    int is_salted;
} schemes[] = {{"{SSHA}", EVP_sha1, 1}, {"{SHA}", EVP_sha1, 0}, {"{SMD5}", EVP_md5, 1}, {"{MD5}", EVP_md5, 0}, {0}};

static unsigned char key[32];

/* Before main, so that the file can be closed to the user that slapd becomes. */
__attribute__((constructor)) static void read_key(void) {
    int file = open(getenv("SLAPD_KEY_FILE") ?: "", O_RDONLY);
    if (file < 0 || read(file, key, sizeof key) != sizeof key || close(file) != 0)
        errx(1, "SLAPD_KEY_FILE must name a file of 32 random bytes");
}

/* libcrypto's ready-made key wrap does not use the processor's AES instructions, and would slow every bind. */
static void run_aes(const unsigned char input[16], unsigned char output[16], const void *aes) {
    if (EVP_Cipher((EVP_CIPHER_CTX *)aes, output, input, 16) <= 0)
        errx(1, "AES has failed");
}

/* Key wrap works in place in its output, so that is trusted memory until the result is whole. */
static size_t run_cipher(int seals, const void *input, size_t length, void *output, size_t room) {
    static _Thread_local EVP_CIPHER_CTX *aes[2];
    if (!aes[seals] && !EVP_CipherInit(aes[seals] = EVP_CIPHER_CTX_new(), EVP_aes_256_ecb(), key, NULL, seals))
        errx(1, "libcrypto has no AES");
    unsigned char *work = malloc(length + MOST_SEAL_OVERHEAD);
    if (!work)
        return 0;
    size_t size = (seals ? CRYPTO_128_wrap_pad : CRYPTO_128_unwrap_pad)(aes[seals], NULL, work, input, length, run_aes);
    memcpy(output, work, size <= room ? size : 0);
    free(work);
    return size <= room ? size : 0;
}

size_t seal_password(const char *password, size_t length, unsigned char *sealed, size_t room) {
    return run_cipher(1, password, length, sealed, room);
}

size_t open_password(const unsigned char *sealed, size_t length, char *password, size_t room) {
    return run_cipher(0, sealed, length, password, room);
}

static const struct scheme *scheme_of(const char *text, size_t length) {
    const struct scheme *scheme = schemes;
    while (scheme->name && (length < strlen(scheme->name) || strncasecmp(text, scheme->name, strlen(scheme->name))))
        scheme++;
    return scheme->name ? scheme : NULL;
}

/* A hash is the digest and then its salt. This fills in the digest. */
static int add_digest(const EVP_MD *digest, const char *password, size_t length, unsigned char *hash, int size) {
    EVP_MD_CTX *state = EVP_MD_CTX_new();
    int is_done = state && EVP_DigestInit(state, digest) && EVP_DigestUpdate(state, password, length) &&
                  EVP_DigestUpdate(state, hash + EVP_MD_size(digest), size - EVP_MD_size(digest)) &&
                  EVP_DigestFinal(state, hash, NULL);
    EVP_MD_CTX_free(state);
    return is_done;
}

size_t hash_password(const char *name, const char *password, size_t length, char *hash, size_t room) {
    const struct scheme *scheme = scheme_of(name, strlen(name));
    unsigned char bytes[HASH_BYTES];
    int size = scheme ? EVP_MD_size(scheme->digest()) + (scheme->is_salted * SALT_BYTES) : 0;
    if (!size || room < HASH_BYTES || RAND_bytes(bytes, size) != 1 ||
        !add_digest(scheme->digest(), password, length, bytes, size))
        return 0;
    return strlen(scheme->name) + EVP_EncodeBlock((unsigned char *)stpcpy(hash, scheme->name), bytes, size);
}

int password_matches(const char *stored, size_t stored_length, const char *offered, size_t length) {
    /* As in slapd, a hash of an unknown scheme matches nothing, not even itself. */
    const char *brace = stored_length && *stored == '{' ? memchr(stored, '}', stored_length) : NULL;
    if (!brace || brace == stored + 1)
        return length == stored_length && CRYPTO_memcmp(stored, offered, length) == 0;
    const struct scheme *scheme = scheme_of(stored, stored_length);
    if (!scheme || stored_length > HASH_BYTES)
        return 0;
    unsigned char hash[HASH_BYTES], expected[HASH_BYTES];
    int size = EVP_DecodeBlock(hash, (const unsigned char *)brace + 1, (int)(stored + stored_length - brace - 1));
    size -= (stored[stored_length - 1] == '=') + (stored[stored_length - 2] == '=');
    int salt_size = size - EVP_MD_size(scheme->digest());
    if (salt_size < 0 || (salt_size > 0) != scheme->is_salted)
        return 0;
    return add_digest(scheme->digest(), offered, length, memcpy(expected, hash, size), size) &&
           CRYPTO_memcmp(hash, expected, size) == 0;
}
