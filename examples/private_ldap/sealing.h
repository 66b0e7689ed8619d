/* Defines what secrets.h declares. slapd's passwd.c includes it. */
#include "../../libraries/liblber/lber-int.h"
#include "trusted.h"

/* A sealed value is this, and then base64. */
#define SEALED "{SEALED}"

static int is_sealed(const struct berval *value) {
    return value->bv_len > STRLENOF(SEALED) && memcmp(value->bv_val, SEALED, STRLENOF(SEALED)) == 0;
}

static BAILEY_PRIVATE char *allocate_private(size_t size) {
    char *block = malloc(size + 1);
    if (!block)
        abort();
    return block;
}

/* slapd's own free is for public blocks. */
#pragma push_macro("free")
#undef free
void slap_free_secret(Secret secret) {
    free(secret.bytes);
}
#pragma pop_macro("free")

Secret slap_take_secret(struct berval *value) {
    Secret secret = {value->bv_len, allocate_private(value->bv_len)};
    memcpy(secret.bytes, value->bv_val, value->bv_len);
    explicit_bzero(value->bv_val, value->bv_len);
    return secret;
}

static struct berval seal_secret(const Secret *secret, void *context) {
    size_t room = secret->length + MOST_SEAL_OVERHEAD;
    unsigned char *sealed = ch_malloc(room);
    size_t size = seal_password(secret->bytes, secret->length, sealed, room);
    if (!size)
        abort();
    room = LUTIL_BASE64_ENCODE_LEN(size) + 1;
    char *text = slap_sl_malloc(STRLENOF(SEALED) + room, context);
    size = STRLENOF(SEALED) + lutil_b64_ntop(sealed, size, lutil_strcopy(text, SEALED), room);
    ch_free(sealed);
    return (struct berval){size, text};
}

void slap_seal(struct berval *value, void *context) {
    if (!value->bv_len || is_sealed(value))
        return;
    Secret secret = slap_take_secret(value);
    slap_sl_free(value->bv_val, context);
    *value = seal_secret(&secret, context);
    slap_free_secret(secret);
}

struct berval slap_seal_hash(const Secret *password, const char *scheme) {
    if (strcasecmp(scheme, "{CLEARTEXT}") == 0)
        return seal_secret(password, NULL);
    char text[HASH_BYTES];
    Secret hash = {hash_password(scheme, password->bytes, password->length, text, sizeof text), text};
    return hash.length ? seal_secret(&hash, NULL) : (struct berval)BER_BVNULL;
}

int slap_secret_matches(const struct berval *sealed, const Secret *offered) {
    if (!is_sealed(sealed))
        return 0;
    size_t room = sealed->bv_len;
    unsigned char *decoded = ch_malloc(room);
    int size = lutil_b64_pton(sealed->bv_val + STRLENOF(SEALED), decoded, room);
    char small[HASH_BYTES];
    char *stored = room <= sizeof small ? small : allocate_private(room);
    size_t length = size > 0 ? open_password(decoded, size, stored, room) : 0;
    int matches = length && password_matches(stored, length, offered->bytes, offered->length);
    if (stored != small)
        slap_free_secret((Secret){room, stored});
    ch_free(decoded);
    return matches;
}

int slap_is_password(AttributeDescription *attribute) {
    return attribute && (is_at_subtype(attribute->ad_type, slap_schema.si_ad_userPassword->ad_type) ||
                         strcmp(attribute->ad_type->sat_cname.bv_val, "olcRootPW") == 0);
}

static int names_password(struct berval *type) {
    AttributeDescription *attribute = NULL;
    const char *problem;
    return slap_bv2ad(type, &attribute, &problem) == LDAP_SUCCESS && slap_is_password(attribute);
}

/* In both BER and LDIF, the values follow their attribute's name. */
static void wipe_after(struct berval *type, const char *end) {
    explicit_bzero(type->bv_val + type->bv_len, end - (type->bv_val + type->bv_len));
}

void slap_seal_decoded(struct berval *type, BerVarray values, BerElement *request) {
    if (!values || !names_password(type))
        return;
    for (; values->bv_val; values++)
        slap_seal(values, NULL);
    wipe_after(type, request->ber_ptr);
}

void slap_seal_line(struct berval *type, struct berval *value, char *is_allocated, const char *line_end) {
    if (!names_password(type))
        return;
    if (!*is_allocated)
        ber_dupbv(value, &(struct berval){value->bv_len, value->bv_val});
    *is_allocated = 1;
    slap_seal(value, NULL);
    wipe_after(type, line_end);
}
