#include "secrets.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#define INCLUDECRYPTINGCODE_IFCRYPTALLOWED
#include <minizip/crypt.h>

/* As good as the password, and out of untrusted code's reach like all of this file's memory. */
static unsigned long keys[3];

/* zlib is untrusted here, so the cipher does not depend on its table. */
static const z_crc_t *crc_table(void) {
    static z_crc_t table[256];
    for (z_crc_t index = 0; !table[255]; index++) {
        z_crc_t value = index;
        for (int bit = 0; bit < 8; bit++)
            value = (value >> 1) ^ (value & 1 ? 0xedb88320 : 0);
        table[index] = value;
    }
    return table;
}

/* Not through stdin's buffer, which untrusted code could read back. */
int read_password(char *password, size_t size) {
    for (size_t length = 0; length < size; length++) {
        if (read(STDIN_FILENO, &password[length], 1) != 1 || password[length] == '\n') {
            password[length] = 0;
            return length > 0;
        }
    }
    return 0;
}

unsigned start_cipher(const char *password, unsigned long crc, unsigned char *header, size_t size) {
    return size < RAND_HEAD_LEN ? 0 : crypthead(password, header, RAND_HEAD_LEN, keys, crc_table(), crc);
}

void encipher(unsigned char *bytes, size_t size) {
    const z_crc_t *table = crc_table();
    int mask = 0;
    for (size_t index = 0; index < size; index++)
        bytes[index] = (unsigned char)zencode(keys, table, bytes[index], mask);
}
