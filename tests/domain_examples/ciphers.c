// Sealed contexts give what ordinary ones do: for several ciphers, in pieces, several at once, and after an error.
// DEFINE: %{example} = %S/../../examples/domains/openssl
// RUN: %plain %s -lcrypto -o %t.plain && %t.plain > %t.expected
// RUN: %bailey-cc -O2 %s %{example}/sealed_evp.c -Wl,@%{example}/sealed_evp.flags -lcrypto -o %t
// RUN: %on-keys %t > %t.found 2> %t.reports
// RUN: diff %t.expected %t.found
// OpenSSL's error queue is outside the domain, so the one error costs a rollback.
// RUN: FileCheck %s < %t.reports
// CHECK: bailey: domain:

#undef NDEBUG
#include <assert.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>

#define SIZE 20000

static const unsigned char key[32] = "a key that only this test uses", iv[16] = "and its nonce";
static unsigned char message[SIZE], ciphertext[SIZE + EVP_MAX_BLOCK_LENGTH], decrypted[sizeof ciphertext];

static unsigned digest(const unsigned char *bytes, int size) {
    unsigned hash = 0;
    for (int i = 0; i < size; i++)
        hash = hash * 31 + bytes[i];
    return hash;
}

static void round_trip(const EVP_CIPHER *cipher, int padding) {
    EVP_CIPHER_CTX *sender = EVP_CIPHER_CTX_new(), *receiver = EVP_CIPHER_CTX_new();
    int authenticated = (EVP_CIPHER_get_flags(cipher) & EVP_CIPH_FLAG_AEAD_CIPHER) != 0;
    int size = 0, total, written;
    unsigned char tag[16] = {0};
    assert(sender && receiver);
    assert(EVP_EncryptInit_ex(sender, cipher, NULL, NULL, NULL) && EVP_DecryptInit_ex(receiver, cipher, NULL, key, iv));
    assert(EVP_CIPHER_CTX_set_padding(sender, padding) && EVP_CIPHER_CTX_set_padding(receiver, padding));
    if (authenticated)
        assert(EVP_CIPHER_CTX_ctrl(sender, EVP_CTRL_AEAD_SET_IVLEN, 12, NULL));
    // A context keeps its padding when it is given a cipher again.
    assert(EVP_EncryptInit_ex(sender, NULL, NULL, key, iv) && EVP_DecryptInit_ex(receiver, cipher, NULL, key, iv));
    if (authenticated)
        assert(EVP_EncryptUpdate(sender, NULL, &written, iv, 5) && EVP_DecryptUpdate(receiver, NULL, &written, iv, 5));

    for (int done = 0, piece = 0; done < SIZE; done += piece, size += written) {
        piece = done * 2 + 1 < SIZE - done ? done * 2 + 1 : SIZE - done;
        assert(EVP_EncryptUpdate(sender, ciphertext + size, &written, message + done, piece));
    }
    assert(EVP_EncryptFinal_ex(sender, ciphertext + size, &written));
    size += written;
    if (authenticated) {
        assert(EVP_CIPHER_CTX_ctrl(sender, EVP_CTRL_AEAD_GET_TAG, sizeof tag, tag));
        assert(EVP_CIPHER_CTX_ctrl(receiver, EVP_CTRL_AEAD_SET_TAG, sizeof tag, tag));
    }
    assert(EVP_DecryptUpdate(receiver, decrypted, &total, ciphertext, size));
    assert(EVP_DecryptFinal_ex(receiver, decrypted + total, &written));
    assert(total + written == SIZE && memcmp(decrypted, message, SIZE) == 0);
    printf("%s %d %08x %08x\n", EVP_CIPHER_get0_name(cipher), size, digest(ciphertext, size), digest(tag, sizeof tag));
    EVP_CIPHER_CTX_free(sender);
    EVP_CIPHER_CTX_free(receiver);
}

static void recover_from_an_error(void) {
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    int written;
    assert(EVP_DecryptInit_ex(context, EVP_aes_256_cbc(), NULL, key, iv));
    assert(EVP_DecryptUpdate(context, decrypted, &written, message, 5));
    assert(!EVP_DecryptFinal_ex(context, decrypted, &written));
    assert(EVP_EncryptInit_ex(context, EVP_aes_128_ctr(), NULL, key, iv));
    assert(EVP_EncryptUpdate(context, ciphertext, &written, message, 100));
    printf("after an error %08x\n", digest(ciphertext, written));
    EVP_CIPHER_CTX_free(context);
}

int main(void) {
    for (int i = 0; i < SIZE; i++)
        message[i] = (unsigned char)(i * 7);
    round_trip(EVP_aes_256_gcm(), 1);
    round_trip(EVP_chacha20_poly1305(), 1);
    round_trip(EVP_aes_128_ctr(), 1);
    round_trip(EVP_aes_256_cbc(), 1);
    round_trip(EVP_aes_256_cbc(), 0);
    EVP_CIPHER *fetched = EVP_CIPHER_fetch(NULL, "AES-192-GCM", NULL);
    round_trip(fetched, 1);
    EVP_CIPHER_free(fetched);
    recover_from_an_error();
    return 0;
}
