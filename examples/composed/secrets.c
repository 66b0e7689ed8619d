/* The right password and the signing key live in a vault, which is open only inside these functions. */
#include <bailey/vault.h>
#include <err.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "service.h"

struct secrets {
    char password[PASSWORD_SIZE];
    unsigned char key[crypto_auth_KEYBYTES];
};

static bailey_vault *vault;

static bool read_secrets(int file) {
    struct secrets *secrets = bailey_vault_open(vault);
    crypto_auth_keygen(secrets->key);
    bool is_read = read(file, secrets->password, sizeof secrets->password - 1) > 0;
    size_t length = strcspn(secrets->password, "\r\n");
    memset(secrets->password + length, 0, sizeof secrets->password - length);
    bailey_vault_close(vault);
    return is_read && length > 0;
}

bool load_secrets(const char *password_file) {
    if (sodium_init() < 0 || !(vault = bailey_vault_create(sizeof(struct secrets), 0))) {
        warn("cannot make a vault");
        return false;
    }
    int file = open(password_file, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        warn("%s", password_file);
        return false;
    }
    bool is_read = read_secrets(file);
    close(file);
    if (!is_read)
        warnx("%s has no password on its first line", password_file);
    return is_read;
}

void read_password(char *out, size_t size) {
    if (size > 0 && !fgets(out, (int)size, stdin))
        out[0] = '\0';
}

bool is_the_password(const char *attempt) {
    char padded[PASSWORD_SIZE] = {0};
    memcpy(padded, attempt, strnlen(attempt, sizeof padded));
    const struct secrets *secrets = bailey_vault_open(vault);
    bool is_same = sodium_memcmp(padded, secrets->password, sizeof padded) == 0;
    bailey_vault_close(vault);
    sodium_memzero(padded, sizeof padded);
    return is_same;
}

void sign_with_key(char signature[SIGNATURE_SIZE], const void *message, size_t size) {
    unsigned char tag[crypto_auth_BYTES];
    const struct secrets *secrets = bailey_vault_open(vault);
    crypto_auth(tag, message, size, secrets->key);
    bailey_vault_close(vault);
    sodium_bin2hex(signature, SIGNATURE_SIZE, tag, sizeof tag);
}
