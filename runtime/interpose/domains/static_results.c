/* libc's functions that keep their result or their state in a variable of libc's own. A domain has its own: statics.h.
 */
#include <arpa/inet.h>
#include <langinfo.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

#include "domain/statics.h"
#include "interpose/domains/in_domain.h"

/* It must work before start-up, and inside dlsym, which an allocator may be called from. */
#ifdef BAILEY_STATIC
#define LIBC_ERRNO_LOCATION NEXT(__errno_location)
#else
#define LIBC_ERRNO_LOCATION ((int *(*)(void))NEXT_OR(__errno_location, libc_definition("__errno_location")))
#endif

INTERPOSER(int *, __errno_location, void) {
    return UNLIKELY(domain_thread.errno_place) && has_domains() ? domain_thread.errno_place : LIBC_ERRNO_LOCATION();
}

static const char *as_dotted(struct in_addr address) {
    const uint8_t *bytes = (const uint8_t *)&address;
    snprintf(statics()->address, sizeof statics()->address, "%d.%d.%d.%d", bytes[0], bytes[1], bytes[2], bytes[3]);
    return statics()->address;
}

IN_DOMAIN(const char *, inet_ntoa, as_dotted(address), (address), struct in_addr address)

/* Under guard nothing else checks the string that it goes on with. */
static char *next_token(char *text, const char *separators) {
    char *start = text ?: statics()->rest_of_tokens;
    if (!start)
        return NULL;
    start += strspn(start, separators);
    char *end = start + strcspn(start, separators);
    if (*end)
        isolation_check((uintptr_t)end, 1, BAILEY_GUARD_WRITE, NULL);
    statics()->rest_of_tokens = *end ? end + 1 : end;
    if (*end)
        *end = 0;
    return start == end ? NULL : start;
}

IN_DOMAIN(char *, strtok, next_token(text, separators), (text, separators), char *text, const char *separators)

static void seed_random(unsigned seed) {
    statics()->random.state = NULL;
    initstate_r(seed, statics()->random_state, RANDOM_STATE_BYTES, &statics()->random);
}

/* The generator follows pointers that the domain may have damaged. */
static int next_random(void) {
    struct random_data *data = &statics()->random;
    int32_t number = 0;
    if ((uintptr_t)data->fptr - (uintptr_t)statics()->random_state > RANDOM_STATE_BYTES - sizeof number)
        seed_random(1);
    random_r(data, &number);
    return number;
}

IN_DOMAIN(int, rand, next_random(), (), void)
IN_DOMAIN(long, random, next_random(), (), void)
IN_DOMAIN(void, srand, seed_random(seed), (seed), unsigned seed)
IN_DOMAIN(void, srandom, seed_random(seed), (seed), unsigned seed)

/* None of libc's locales has an encoding with shift states. */
static int to_wide(wchar_t *wide, const char *bytes, size_t size) {
    size_t length = bytes ? mbrtowc(wide, bytes, size, &(mbstate_t){0}) : 0;
    return length > INT_MAX ? -1 : (int)length;
}

IN_DOMAIN(int, mbtowc, to_wide(wide, bytes, size), (wide, bytes, size), wchar_t *wide, const char *bytes, size_t size)
IN_DOMAIN(int, mblen, to_wide(NULL, bytes, size), (bytes, size), const char *bytes, size_t size)
IN_DOMAIN(int, wctomb, bytes ? (int)wcrtomb(bytes, wide, &(mbstate_t){0}) : 0, (bytes, wide), char *bytes, wchar_t wide)

/* The static libc has what these need only under names that a program may take. */
#ifndef BAILEY_STATIC

static char number_in_locale(nl_item item) {
    char number = *nl_langinfo(item);
    return number == -1 ? CHAR_MAX : number;
}

static char *grouping_in_locale(nl_item item) {
    return number_in_locale(item) == CHAR_MAX ? "" : nl_langinfo(item);
}

/* Parsers ask for every number, so it is filled only when the locale has changed. */
static struct lconv *conventions(void) {
    struct lconv *kept = &statics()->conventions;
    if (kept->decimal_point == nl_langinfo(RADIXCHAR) && kept->currency_symbol == nl_langinfo(CURRENCY_SYMBOL))
        return kept;
    *kept = (struct lconv){nl_langinfo(RADIXCHAR),
                           nl_langinfo(THOUSEP),
                           grouping_in_locale(GROUPING),
                           nl_langinfo(INT_CURR_SYMBOL),
                           nl_langinfo(CURRENCY_SYMBOL),
                           nl_langinfo(MON_DECIMAL_POINT),
                           nl_langinfo(MON_THOUSANDS_SEP),
                           grouping_in_locale(MON_GROUPING),
                           nl_langinfo(POSITIVE_SIGN),
                           nl_langinfo(NEGATIVE_SIGN),
                           number_in_locale(INT_FRAC_DIGITS),
                           number_in_locale(FRAC_DIGITS),
                           number_in_locale(P_CS_PRECEDES),
                           number_in_locale(P_SEP_BY_SPACE),
                           number_in_locale(N_CS_PRECEDES),
                           number_in_locale(N_SEP_BY_SPACE),
                           number_in_locale(P_SIGN_POSN),
                           number_in_locale(N_SIGN_POSN),
                           number_in_locale(INT_P_CS_PRECEDES),
                           number_in_locale(INT_P_SEP_BY_SPACE),
                           number_in_locale(INT_N_CS_PRECEDES),
                           number_in_locale(INT_N_SEP_BY_SPACE),
                           number_in_locale(INT_P_SIGN_POSN),
                           number_in_locale(INT_N_SIGN_POSN)};
    return kept;
}

IN_DOMAIN(struct lconv *, localeconv, conventions(), (), void)

#define NEXT_OF_48(type, name)                                                                                         \
    ({                                                                                                                 \
        type number = 0;                                                                                               \
        name##_r(&statics()->random48, &number);                                                                       \
        number;                                                                                                        \
    })

FOR_ANY_DOMAIN(double, drand48, NEXT_OF_48(double, drand48), (), void)
FOR_ANY_DOMAIN(long, lrand48, NEXT_OF_48(long, lrand48), (), void)
FOR_ANY_DOMAIN(long, mrand48, NEXT_OF_48(long, mrand48), (), void)
FOR_ANY_DOMAIN(void, srand48, (void)srand48_r(seed, &statics()->random48), (seed), long seed)

static char *to_digits(__typeof__(ecvt_r) *convert, char *digits, size_t size, double number, int count, int *point,
                       int *is_negative) {
    isolation_check((uintptr_t)point, sizeof *point, BAILEY_GUARD_WRITE, NULL);
    isolation_check((uintptr_t)is_negative, sizeof *is_negative, BAILEY_GUARD_WRITE, NULL);
    convert(number, count, point, is_negative, digits, size);
    return digits;
}

#define TO_DIGITS(name, field)                                                                                         \
    FOR_ANY_DOMAIN(char *, name,                                                                                       \
                   to_digits(name##_r, statics()->field, sizeof statics()->field, number, count, point, is_negative),  \
                   (number, count, point, is_negative), double number, int count, int *point, int *is_negative)

TO_DIGITS(ecvt, digits)
TO_DIGITS(fcvt, fixed_digits)

static char *in_radix64(uint32_t number) {
    char *next = statics()->radix64;
    for (; number; number /= 64)
        *next++ = "./0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"[number % 64];
    *next = 0;
    return statics()->radix64;
}

FOR_ANY_DOMAIN(char *, l64a, in_radix64(number), (number), long number)

#endif
