#include "trusted.h"

#include <stdio.h>
#include <string.h>

static const char marker[] = "SECRET-MARKER";

// A toy cipher, which swaps the case of letters.
static char cipher(char letter) {
    return letter >= 'A' ? (char)(letter ^ ' ') : letter;
}

void read_password(const char *user, char *password, size_t size) {
    strncpy(password, marker, size);
}

int same_password(const char *first, const char *second) {
    return strcmp(first, second) == 0;
}

void read_private_file(char *contents, size_t size) {
    for (size_t index = 0; index < size; index++)
        contents[index] = marker[index % sizeof marker];
}

void read_public_file(char *contents, size_t size) {
    snprintf(contents, size, "public page\n");
}

void decrypt(const char *ciphertext, char *text, size_t size) {
    memset(text, 0, size);
    for (size_t index = 0; index + 1 < size && ciphertext[index]; index++)
        text[index] = cipher(ciphertext[index]);
}

void send_encrypted(const char *text, size_t size) {
    for (size_t index = 0; index < size; index++)
        putchar(cipher(text[index]));
    send_clear("\n", 1);
}

void send_clear(const char *text, size_t size) {
    fwrite(text, 1, size, stdout);
    fflush(stdout);
}

unsigned long hash(const void *bytes, size_t size) {
    unsigned long sum = 5381;
    for (size_t index = 0; index < size; index++)
        sum = (sum * 33) + ((const unsigned char *)bytes)[index];
    return sum;
}

int has_hash(const void *bytes, size_t size, unsigned long expected) {
    return hash(bytes, size) == expected;
}
