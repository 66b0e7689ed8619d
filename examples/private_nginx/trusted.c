/* TLS and the log's cipher. The keys and the sessions stay in this file's memory, which nginx cannot read. */
#include "trusted.h"

#include <err.h>
#include <errno.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* nginx logs in its signal handlers, and each of its signals can interrupt the others once. */
enum { MOST_DESCRIPTORS = 1 << 20, MOST_NESTED_LOGS = 16 };

static SSL_CTX *server;
static SSL *sessions[MOST_DESCRIPTORS];
static EVP_CIPHER_CTX *ciphers[MOST_NESTED_LOGS];
static atomic_uint nested_logs;
static unsigned char first_nonce[NONCE_BYTES];
static _Atomic uint64_t entries;

static void choose_nonces(void) {
    if (getentropy(first_nonce, sizeof first_nonce) != 0)
        err(1, "getentropy");
}

static const char *secret_path(const char *name) {
    static char path[PATH_MAX];
    const char *folder = getenv("NGINX_SECRETS");
    if (!folder || snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        errx(1, "set NGINX_SECRETS to the folder that holds cert.pem, key.pem and log.key");
    return path;
}

void load_secrets(void) {
    if (server)
        return;
    unsigned char key[LOG_KEY_BYTES + 1];
    FILE *file = fopen(secret_path("log.key"), "rb");
    if (!file || fread(key, 1, sizeof key, file) != LOG_KEY_BYTES || fclose(file) != 0)
        errx(1, "%s must be readable, and hold %d random bytes", secret_path("log.key"), LOG_KEY_BYTES);
    for (int index = 0; index < MOST_NESTED_LOGS; index++) {
        ciphers[index] = EVP_CIPHER_CTX_new();
        if (!ciphers[index] || !EVP_EncryptInit_ex(ciphers[index], EVP_aes_256_gcm(), NULL, key, NULL))
            errx(1, "cannot set up AES-GCM");
    }
    choose_nonces();
    pthread_atfork(NULL, NULL, choose_nonces);

    server = SSL_CTX_new(TLS_server_method());
    if (!server || !SSL_CTX_use_certificate_chain_file(server, secret_path("cert.pem")) ||
        !SSL_CTX_use_PrivateKey_file(server, secret_path("key.pem"), SSL_FILETYPE_PEM))
        errx(1, "cannot load cert.pem and key.pem: %s", ERR_error_string(ERR_get_error(), NULL));
    SSL_CTX_set_min_proto_version(server, TLS1_2_VERSION);
    SSL_CTX_set_options(server, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(server, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(server, 1);
}

static int failure(int error) {
    errno = error;
    return -1;
}

static SSL *session_of(int descriptor) {
    return descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? sessions[descriptor] : NULL;
}

int tls_begin(int descriptor) {
    if (descriptor < 0)
        return descriptor;
    SSL *session = descriptor < MOST_DESCRIPTORS && !sessions[descriptor] ? SSL_new(server) : NULL;
    if (!session || !SSL_set_fd(session, descriptor)) {
        SSL_free(session);
        close(descriptor);
        return failure(EMFILE);
    }
    SSL_set_accept_state(session);
    sessions[descriptor] = session;
    return descriptor;
}

/* What a system call would give, after one of OpenSSL's has failed. */
static int outcome(const SSL *session) {
    int reason = SSL_get_error(session, 0);
    ERR_clear_error();
    if (reason == SSL_ERROR_ZERO_RETURN)
        return 0;
    return failure(reason == SSL_ERROR_WANT_READ || reason == SSL_ERROR_WANT_WRITE ? EAGAIN : ECONNRESET);
}

/* nginx takes a short read to mean that nothing more has come. */
ssize_t tls_recv(int descriptor, void *bytes, size_t size) {
    SSL *session = session_of(descriptor);
    if (!session)
        return failure(EPERM);
    size_t done = 0;
    for (size_t piece = 0; done < size; done += piece) {
        if (!SSL_read_ex(session, (char *)bytes + done, size - done, &piece)) {
            int result = outcome(session);
            return done ? (ssize_t)done : result;
        }
    }
    return (ssize_t)done;
}

ssize_t tls_send(int descriptor, const void *bytes, size_t size) {
    SSL *session = session_of(descriptor);
    size_t done = 0;
    if (!session)
        return failure(EPERM);
    return SSL_write_ex(session, bytes, size, &done) ? (ssize_t)done : outcome(session) ?: failure(EPIPE);
}

int tls_close(int descriptor) {
    SSL *session = session_of(descriptor);
    if (session) {
        SSL_shutdown(session);
        SSL_free(session);
        ERR_clear_error();
        sessions[descriptor] = NULL;
    }
    return close(descriptor);
}

size_t encrypt_log(const void *entry, size_t size, char *text, size_t room) {
    unsigned char sealed[NONCE_BYTES + LARGEST_ENTRY + TAG_BYTES];
    size_t sealed_size = NONCE_BYTES + size + TAG_BYTES;
    if (size > LARGEST_ENTRY || room <= (sealed_size + 2) / 3 * 4)
        return 0;
    uint64_t number = entries++;
    for (size_t index = 0; index < NONCE_BYTES; index++, number >>= CHAR_BIT)
        sealed[index] = first_nonce[index] ^ (unsigned char)number;
    EVP_CIPHER_CTX *cipher = ciphers[nested_logs++ % MOST_NESTED_LOGS];
    unsigned char *tag = sealed + NONCE_BYTES + size;
    int length = 0;
    int is_sealed = EVP_EncryptInit_ex(cipher, NULL, NULL, NULL, sealed) &&
                    EVP_EncryptUpdate(cipher, sealed + NONCE_BYTES, &length, entry, (int)size) &&
                    EVP_EncryptFinal_ex(cipher, tag, &length) &&
                    EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag);
    nested_logs--;
    return is_sealed ? (size_t)EVP_EncodeBlock((unsigned char *)text, sealed, (int)sealed_size) : 0;
}

ssize_t write_public(int descriptor, const void *bytes, size_t size) {
    return write(descriptor, bytes, size);
}

ssize_t write_pid(int descriptor, int pid) {
    return dprintf(descriptor, "%d\n", pid);
}

ssize_t tell_worker(int channel, int command) {
    const long message[] = {(unsigned char)command, 0, 0, -1}; /* an ngx_channel_t */
    return write(channel, message, sizeof message);
}
