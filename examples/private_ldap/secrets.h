/* Passwords in slapd. This is untrusted code, like the rest of it. */
#include <bailey/private.h>

/* A berval whose bytes are private. */
typedef struct Secret {
    ber_len_t length;
    BAILEY_PRIVATE char *bytes;
} Secret;

/* Moves a value to private memory, and wipes its public bytes. */
Secret slap_take_secret(struct berval *value);
void slap_free_secret(Secret secret);
int slap_secret_matches(const struct berval *sealed, const Secret *offered);
/* Gives an empty value for an unknown scheme. */
struct berval slap_seal_hash(const Secret *password, const char *scheme);

/* Replaces a value that was allocated in `context`, unless it is empty or already sealed. */
void slap_seal(struct berval *value, void *context);
struct AttributeDescription;
int slap_is_password(struct AttributeDescription *attribute);

/* If an attribute that has just been parsed is a password, these seal its values and wipe their source. */
void slap_seal_decoded(struct berval *type, BerVarray values, BerElement *request);
void slap_seal_line(struct berval *type, struct berval *value, char *is_allocated, const char *line_end);
