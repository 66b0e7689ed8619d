/* For the administrator: read_log log.key < access.log. A line that is not an entry is shown as it is. */
#include "trusted.h"

#include <err.h>
#include <openssl/evp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_LINE = 2 * LARGEST_ENTRY };

static bool show_entry(EVP_CIPHER_CTX *cipher, const unsigned char *key, const char *line) {
    static unsigned char sealed[LARGEST_LINE];
    const char *text = line + strspn(line, "0123456789");
    if (text == line || *text++ != ' ')
        return false;
    int size = EVP_DecodeBlock(sealed, (const unsigned char *)text, (int)strlen(text));
    const char *padding = strchr(text, '=');
    size -= NONCE_BYTES + TAG_BYTES + (padding ? (int)strspn(padding, "=") : 0);
    unsigned char *entry = sealed + NONCE_BYTES;
    int length = 0;
    return size >= 0 && EVP_DecryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, sealed) &&
           EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, entry + size) &&
           EVP_DecryptUpdate(cipher, entry, &length, entry, size) && EVP_DecryptFinal_ex(cipher, entry, &length) &&
           fwrite(entry, 1, size, stdout) == (size_t)size;
}

int main(int count, char **arguments) {
    if (count != 2)
        errx(2, "usage: read_log KEY-FILE < LOG");
    unsigned char key[LOG_KEY_BYTES + 1];
    FILE *file = fopen(arguments[1], "rb");
    if (!file || fread(key, 1, sizeof key, file) != LOG_KEY_BYTES || fclose(file) != 0)
        errx(2, "%s must be readable, and hold %d bytes", arguments[1], LOG_KEY_BYTES);
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    static char line[LARGEST_LINE];
    int unread = 0;
    while (fgets(line, sizeof line, stdin)) {
        if (!show_entry(cipher, key, line)) {
            fputs(line, stdout);
            unread++;
        }
    }
    EVP_CIPHER_CTX_free(cipher);
    if (unread)
        errx(1, "%d lines are not entries under this key", unread);
    return 0;
}
