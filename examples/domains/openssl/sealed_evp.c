// Keeps each of OpenSSL's cipher contexts, and so its key schedule, in a sealed domain of its own. Neither OpenSSL nor
// the program changes: link with this file and -Wl,@sealed_evp.flags.
//
// The domain reads keys and input where they are. Output comes back through a data domain. Whatever changes OpenSSL's
// global state, such as fetching a cipher, is done outside.
#include "sealed_evp.h"

#include <bailey/domain.h>
#include <limits.h>
#include <malloc.h>
#include <openssl/crypto.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// Each takes two of the 1,024 domains.
#define MAX_CONTEXTS 256

EVP_CIPHER_CTX *__real_EVP_CIPHER_CTX_new(void);
int __real_EVP_CIPHER_CTX_ctrl(EVP_CIPHER_CTX *context, int type, int size, void *data);
int __real_EVP_CIPHER_CTX_set_padding(EVP_CIPHER_CTX *context, int padding);

struct sealed {
    atomic_bool taken;
    _Atomic(EVP_CIPHER_CTX *) handle; // what the program holds: the context's first address
    EVP_CIPHER_CTX *context;          // NULL after a rollback
    bailey_domain *domain, *outbox;
    EVP_CIPHER *cipher;
};

// The arguments of whichever call is being made.
struct call {
    EVP_CIPHER_CTX *context;
    const EVP_CIPHER *cipher;
    size_t cipher_size;
    const unsigned char *key, *iv, *input;
    unsigned char *output;
    int size, option;
};

static struct sealed contexts[MAX_CONTEXTS];

static struct sealed *find(const EVP_CIPHER_CTX *handle) {
    for (int i = 0; handle && i < MAX_CONTEXTS; i++)
        if (contexts[i].handle == handle)
            return &contexts[i];
    return NULL;
}

// Each function that runs inside returns a negative number for failure.
static long run(struct sealed *sealed, long (*function)(void *), struct call call) {
    long result = -1;
    if (!sealed || !sealed->context)
        return -1;
    call.context = sealed->context;
    if (bailey_domain_call(sealed->domain, function, &call, &result) == BAILEY_ROLLED_BACK)
        sealed->context = NULL;
    return result;
}

// The function returns how many bytes it wrote.
static long run_for_output(struct sealed *sealed, long (*function)(void *), struct call call, void *output,
                           size_t room) {
    if (!sealed)
        return -1;
    bool is_shared = bailey_domain_extent(sealed->outbox, output) >= room;
    if (!(call.output = is_shared ? output : bailey_domain_alloc(sealed->outbox, room)))
        return -1;
    long size = run(sealed, function, call);
    if (size > (long)room)
        size = -1;
    if (is_shared)
        return size;
    if (size > 0)
        memcpy(output, call.output, size);
    explicit_bzero(call.output, room);
    bailey_domain_free(sealed->outbox, call.output);
    return size;
}

unsigned char *sealed_evp_buffer(EVP_CIPHER_CTX *handle, size_t size) {
    struct sealed *sealed = find(handle);
    return sealed && size <= INT_MAX ? bailey_domain_alloc(sealed->outbox, size + 2 * (size_t)EVP_MAX_BLOCK_LENGTH)
                                     : NULL;
}

static long new_inside(void *unused) {
    return (long)__real_EVP_CIPHER_CTX_new();
}

static bool renew(struct sealed *sealed) {
    long context = 0;
    if (bailey_domain_grant(sealed->domain, sealed->outbox, BAILEY_DOMAIN_WRITE) == BAILEY_OK)
        bailey_domain_call(sealed->domain, new_inside, NULL, &context);
    sealed->context = (EVP_CIPHER_CTX *)context;
    return context != 0;
}

// Scrubbing the heap does all that freeing the context would.
static void release(struct sealed *sealed) {
    sealed->handle = NULL;
    if (sealed->domain)
        bailey_domain_destroy(sealed->domain);
    if (sealed->outbox)
        bailey_domain_destroy(sealed->outbox);
    EVP_CIPHER_free(sealed->cipher);
    sealed->cipher = NULL;
    sealed->taken = false;
}

static bailey_domain *create(unsigned flags, size_t heap_limit) {
    bailey_domain_options options = {.size = sizeof options, .flags = flags, .heap_limit = heap_limit};
    return bailey_domain_create(&options);
}

// OpenSSL notes its first allocation in a global.
static void warm_up(void) {
    OPENSSL_free(OPENSSL_malloc(1));
}

EVP_CIPHER_CTX *__wrap_EVP_CIPHER_CTX_new(void) {
    warm_up();
    for (struct sealed *sealed = contexts; sealed < contexts + MAX_CONTEXTS; sealed++) {
        if (atomic_exchange(&sealed->taken, true))
            continue;
        sealed->domain = create(BAILEY_DOMAIN_SEALED, 0);
        sealed->outbox = sealed->domain ? create(BAILEY_DOMAIN_DATA, BAILEY_DOMAIN_MAX_HEAP) : NULL;
        if (sealed->outbox && renew(sealed))
            return sealed->handle = sealed->context;
        release(sealed);
        break;
    }
    return NULL;
}

void __wrap_EVP_CIPHER_CTX_free(EVP_CIPHER_CTX *handle) {
    struct sealed *sealed = find(handle);
    if (sealed)
        release(sealed);
}

// A context counts its reference in the cipher, which the domain cannot write, so it gets a copy. The original keeps
// the provider loaded. Lending it would let a rollback undo other threads' counts.
static long init_inside(void *argument) {
    const struct call *call = argument;
    EVP_CIPHER *copy = NULL, *old_copy = (EVP_CIPHER *)EVP_CIPHER_CTX_get0_cipher(call->context);
    if (call->cipher) {
        if (!(copy = malloc(call->cipher_size)))
            return -1;
        memcpy(copy, call->cipher, call->cipher_size);
    }
    int status = EVP_CipherInit_ex(call->context, copy, NULL, call->key, call->iv, call->option);
    if (EVP_CIPHER_CTX_get0_cipher(call->context) != old_copy)
        free(old_copy);
    return status > 0 ? 0 : -1;
}

static int init(EVP_CIPHER_CTX *handle, const EVP_CIPHER *cipher, const ENGINE *engine, struct call call) {
    struct sealed *sealed = find(handle);
    if (!sealed || engine)
        return 0;
    EVP_CIPHER *previous = NULL;
    if (cipher) {
        EVP_CIPHER *fetched = (EVP_CIPHER *)cipher;
        if (EVP_CIPHER_get0_provider(cipher))
            EVP_CIPHER_up_ref(fetched);
        else if (!(fetched = EVP_CIPHER_fetch(NULL, EVP_CIPHER_get0_name(cipher), NULL)))
            return 0;
        if (!sealed->context)
            renew(sealed);
        previous = sealed->cipher;
        call.cipher = sealed->cipher = fetched;
        call.cipher_size = malloc_usable_size(fetched);
    }
    long status = run(sealed, init_inside, call);
    EVP_CIPHER_free(previous);
    return status == 0;
}

int __wrap_EVP_EncryptInit_ex(EVP_CIPHER_CTX *handle, const EVP_CIPHER *cipher, ENGINE *engine,
                              const unsigned char *key, const unsigned char *iv) {
    return init(handle, cipher, engine, (struct call){.key = key, .iv = iv, .option = 1});
}

int __wrap_EVP_DecryptInit_ex(EVP_CIPHER_CTX *handle, const EVP_CIPHER *cipher, ENGINE *engine,
                              const unsigned char *key, const unsigned char *iv) {
    return init(handle, cipher, engine, (struct call){.key = key, .iv = iv, .option = 0});
}

static int finish(long size, int *written) {
    *written = size < 0 ? 0 : (int)size;
    return size >= 0;
}

static long update_inside(void *argument) {
    const struct call *call = argument;
    int written;
    return EVP_CipherUpdate(call->context, call->output, &written, call->input, call->size) > 0 ? written : -1;
}

// With no output, the input is data to be authenticated.
int __wrap_EVP_EncryptUpdate(EVP_CIPHER_CTX *handle, unsigned char *output, int *written, const unsigned char *input,
                             int size) {
    struct sealed *sealed = find(handle);
    struct call call = {.input = input, .size = size};
    if (size < 0 || size > INT_MAX - EVP_MAX_BLOCK_LENGTH)
        return finish(-1, written);
    return finish(output ? run_for_output(sealed, update_inside, call, output, size + EVP_MAX_BLOCK_LENGTH)
                         : run(sealed, update_inside, call),
                  written);
}

int __wrap_EVP_DecryptUpdate(EVP_CIPHER_CTX *handle, unsigned char *output, int *written, const unsigned char *input,
                             int size) {
    return __wrap_EVP_EncryptUpdate(handle, output, written, input, size);
}

static long final_inside(void *argument) {
    const struct call *call = argument;
    int written;
    return EVP_CipherFinal_ex(call->context, call->output, &written) > 0 ? written : -1;
}

int __wrap_EVP_EncryptFinal_ex(EVP_CIPHER_CTX *handle, unsigned char *output, int *written) {
    return finish(run_for_output(find(handle), final_inside, (struct call){0}, output, EVP_MAX_BLOCK_LENGTH), written);
}

int __wrap_EVP_DecryptFinal_ex(EVP_CIPHER_CTX *handle, unsigned char *output, int *written) {
    return __wrap_EVP_EncryptFinal_ex(handle, output, written);
}

static long control_inside(void *argument) {
    const struct call *call = argument;
    void *data = call->output ? call->output : (void *)call->input;
    return __real_EVP_CIPHER_CTX_ctrl(call->context, call->option, call->size, data) > 0 ? call->size : -1;
}

// Each control uses its pointer in its own way. These are the three that authenticated ciphers need.
int __wrap_EVP_CIPHER_CTX_ctrl(EVP_CIPHER_CTX *handle, int type, int size, void *data) {
    struct call call = {.input = data, .size = size, .option = type};
    if (type == EVP_CTRL_AEAD_GET_TAG && size > 0)
        return run_for_output(find(handle), control_inside, call, data, size) >= 0;
    return (type == EVP_CTRL_AEAD_SET_TAG || type == EVP_CTRL_AEAD_SET_IVLEN) &&
           run(find(handle), control_inside, call) >= 0;
}

static long set_padding_inside(void *argument) {
    const struct call *call = argument;
    return __real_EVP_CIPHER_CTX_set_padding(call->context, call->option) > 0 ? 0 : -1;
}

int __wrap_EVP_CIPHER_CTX_set_padding(EVP_CIPHER_CTX *handle, int padding) {
    return run(find(handle), set_padding_inside, (struct call){.option = padding}) == 0;
}
