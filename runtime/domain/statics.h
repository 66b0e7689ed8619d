/* What libc would keep in its own variables, for one domain. It is the domain's to write, and starts as zeroes. */
#pragma once

#include <float.h>
#include <grp.h>
#include <locale.h>
#include <netdb.h>
#include <pwd.h>
#include <stdlib.h>
#include <time.h>

#include "domain/state.h"

#define KEY_LIMIT 128
#define RANDOM_STATE_BYTES 128
#define DIGITS_BYTES (DBL_DECIMAL_DIG + 3)

#define CONVERTER_LIMIT 32

/* What iconv_open gave. One that is closed waits to be used again. */
struct converter {
    uint64_t hash;
    void *handle;
    bool is_open;
};

struct statics {
    struct tm time;
    char date[128], address[16], message[48];
    char digits[DIGITS_BYTES], fixed_digits[DBL_MAX_10_EXP + DIGITS_BYTES], radix64[8];
    struct lconv conventions;
    char *rest_of_tokens;
    struct random_data random;
    _Alignas(int) char random_state[RANDOM_STATE_BYTES];
    struct drand48_data random48;
    struct passwd passwd;
    struct group group;
    struct servent servent;
    struct protoent protoent;
    char *passwd_text, *group_text, *servent_text, *protoent_text;
    /* The keys that its instances have made with pthread_key_create. */
    bool has_key[KEY_LIMIT];
    const void *key_values[KEY_LIMIT];
    struct converter converters[CONVERTER_LIMIT];
};
_Static_assert(sizeof(struct statics) <= VARIABLES_BYTES - PAGE_BYTES, "they have one page");

/* The thread must be in a domain. */
static inline struct statics *statics(void) {
    return (struct statics *)(variables_start(&domain_tables()->domains[(domain_thread.number - 1) % DOMAIN_LIMIT]) +
                              PAGE_BYTES);
}
