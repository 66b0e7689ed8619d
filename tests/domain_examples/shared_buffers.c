// Output goes straight to a context's own buffer, and is copied to any other. Many contexts live at once.
// DEFINE: %{example} = %S/../../examples/domains/openssl
// RUN: %bailey-cc -O2 -I%{example} %s %{example}/sealed_evp.c -Wl,@%{example}/sealed_evp.flags,--wrap=bailey_domain_alloc -lcrypto -o %t
// RUN: %on-keys %t 2>&1 | count 0

#undef NDEBUG
#include "sealed_evp.h"

#include <assert.h>
#include <bailey/domain.h>
#include <string.h>

enum { CONTEXTS = 100, SIZE = 5000 };

static const unsigned char key[32] = "a key that only this test uses", iv[16];
static unsigned char message[SIZE] = "a message", expected[SIZE + EVP_MAX_BLOCK_LENGTH];
static int allocations;

void *__real_bailey_domain_alloc(bailey_domain *domain, size_t size);
void *__wrap_bailey_domain_alloc(bailey_domain *domain, size_t size) {
    allocations++;
    return __real_bailey_domain_alloc(domain, size);
}

static int copies_to_encrypt(EVP_CIPHER_CTX *context, unsigned char *output, const unsigned char *input) {
    int written, before = allocations;
    assert(EVP_EncryptInit_ex(context, EVP_aes_256_ctr(), NULL, key, iv));
    assert(EVP_EncryptUpdate(context, output, &written, input, SIZE) && written == SIZE);
    assert(memcmp(output, expected, SIZE) == 0 && memcmp(output, message, SIZE) != 0);
    return allocations - before;
}

int main(void) {
    EVP_CIPHER_CTX *contexts[CONTEXTS];
    unsigned char *buffers[CONTEXTS];
    for (int i = 0; i < CONTEXTS; i++) {
        contexts[i] = EVP_CIPHER_CTX_new();
        buffers[i] = sealed_evp_buffer(contexts[i], SIZE);
        assert(buffers[i]);
    }
    assert(copies_to_encrypt(contexts[0], expected, message) == 1);
    for (int i = 0; i < CONTEXTS; i++) {
        assert(copies_to_encrypt(contexts[i], buffers[i], message) == 0);
        assert(copies_to_encrypt(contexts[i], buffers[i], memcpy(buffers[i], message, SIZE)) == 0);
        assert(copies_to_encrypt(contexts[i], buffers[(i + 1) % CONTEXTS], message) == 1);
    }
    return 0;
}
