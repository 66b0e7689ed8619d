// An ordinary user of OpenSSL, which knows nothing of domains. It prints a message's AES-256-GCM ciphertext and tag,
// decrypts it again, and refuses a forgery.
#include <err.h>
#include <openssl/evp.h>
#include <stdio.h>

#define TAG_SIZE 16

// Test case 14 of the GCM specification: everything is zero.
static const unsigned char key[32], iv[12], message[16];

static void require(int succeeded, const char *step) {
    if (!succeeded)
        errx(1, "%s failed", step);
}

static void print(const char *label, const unsigned char *bytes, int size) {
    printf("%s ", label);
    for (int i = 0; i < size; i++)
        printf("%02x", bytes[i]);
    putchar('\n');
}

static void decrypt(EVP_CIPHER_CTX *context, const unsigned char *ciphertext, int size, unsigned char *tag) {
    unsigned char plaintext[sizeof message + EVP_MAX_BLOCK_LENGTH];
    int written, last;
    require(EVP_DecryptInit_ex(context, EVP_aes_256_gcm(), NULL, key, iv), "EVP_DecryptInit_ex");
    require(EVP_DecryptUpdate(context, plaintext, &written, ciphertext, size), "EVP_DecryptUpdate");
    require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, TAG_SIZE, tag), "setting the tag");
    if (EVP_DecryptFinal_ex(context, plaintext + written, &last))
        print("plaintext", plaintext, written + last);
    else
        puts("refused");
}

int main(void) {
    unsigned char ciphertext[sizeof message + EVP_MAX_BLOCK_LENGTH], tag[TAG_SIZE];
    int written, last;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    require(context != NULL, "EVP_CIPHER_CTX_new");
    require(EVP_EncryptInit_ex(context, EVP_aes_256_gcm(), NULL, key, iv), "EVP_EncryptInit_ex");
    require(EVP_EncryptUpdate(context, ciphertext, &written, message, sizeof message), "EVP_EncryptUpdate");
    require(EVP_EncryptFinal_ex(context, ciphertext + written, &last), "EVP_EncryptFinal_ex");
    require(EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_GET_TAG, TAG_SIZE, tag), "getting the tag");
    print("ciphertext", ciphertext, written + last);
    print("tag", tag, TAG_SIZE);

    decrypt(context, ciphertext, written + last, tag);
    ciphertext[0] ^= 1;
    decrypt(context, ciphertext, written + last, tag);
    EVP_CIPHER_CTX_free(context);
    return 0;
}
