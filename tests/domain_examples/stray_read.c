// A stray read finds the key in OpenSSL's key schedule, unless the context is sealed.
// DEFINE: %{example} = %S/../../examples/domains/openssl
// RUN: %plain %s -lcrypto -o %t.plain
// RUN: %t.plain context | FileCheck %s --check-prefixes=CHECK,CONTEXT
// RUN: %t.plain schedule | FileCheck %s --check-prefixes=CHECK,SCHEDULE
// RUN: %bailey-cc -O2 %s %{example}/sealed_evp.c -Wl,@%{example}/sealed_evp.flags -lcrypto -o %t
// RUN: not --crash %on-keys %t context 2>&1 | FileCheck %s --check-prefixes=CHECK,SEALED
// RUN: not --crash %on-keys %t schedule 2>&1 | FileCheck %s --check-prefixes=CHECK,SEALED
// CHECK: keyed
// CONTEXT: read the context
// SCHEDULE: read the key
// SEALED-NEXT: bailey: domain:
// SEALED-NOT: read the

#define _GNU_SOURCE
#include <fcntl.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct block {
    void *start;
    size_t size;
};

static const unsigned char key[32] = "a key that only this test uses", iv[12];
static int leak[2] = {-1, -1};

// Stands in for a leak of addresses. Code in a domain can write no global, but it can write to a pipe.
static void *allocate(size_t size, const char *file, int line) {
    struct block block = {malloc(size), size};
    if (leak[1] >= 0 && write(leak[1], &block, sizeof block) != sizeof block)
        abort();
    return block.start;
}

int main(int argc, char **argv) {
    setbuf(stdout, NULL);
    if (!CRYPTO_set_mem_functions(allocate, NULL, NULL))
        return 1;
    EVP_CIPHER *cipher = EVP_CIPHER_fetch(NULL, "AES-256-GCM", NULL);
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    if (!context || pipe2(leak, O_NONBLOCK) != 0 || !EVP_EncryptInit_ex(context, cipher, NULL, key, iv))
        return 1;
    puts("keyed");

    if (strcmp(argv[1], "context") == 0) {
        (void)*(volatile char *)context;
        puts("read the context");
        return 0;
    }
    // The largest block holds the schedule, whose first two round keys are the key itself.
    struct block largest = {0}, block;
    while (read(leak[0], &block, sizeof block) == sizeof block)
        if (block.size > largest.size)
            largest = block;
    if (memmem(largest.start, largest.size, key, sizeof key))
        puts("read the key");
    return 0;
}
