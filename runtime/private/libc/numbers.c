/* C23's strtol and its kin, which also take the prefix 0b. They are made from the older ones, which every glibc has. */
#include <ctype.h>
#include <limits.h>

#include "private/libc/serve.h"

long call_strtol(const char *text, char **end, int base) __asm__("strtol");
unsigned long call_strtoul(const char *text, char **end, int base) __asm__("strtoul");

/* The digits after a binary prefix, or NULL. */
static const char *binary_digits(const char *text, int base, bool *is_negative) {
    while (isspace((unsigned char)*text))
        text++;
    *is_negative = *text == '-';
    text += *text == '-' || *text == '+';
    bool has_prefix = text[0] == '0' && (text[1] | ' ') == 'b' && (text[2] | 1) == '1';
    return (base == 0 || base == 2) && has_prefix ? text + 2 : NULL;
}

static unsigned long read_binary(const char *digits, char **end, bool *overflows) {
    unsigned long number = 0;
    for (*overflows = false; (*digits | 1) == '1'; digits++) {
        *overflows |= number > LONG_MAX;
        number = (2 * number) + (*digits & 1);
    }
    if (end)
        *end = (char *)digits;
    return number;
}

unsigned long serve___isoc23_strtoul(bool is_private, const char *text, char **end, int base) {
    (void)is_private;
    bool is_negative = false, overflows = false;
    const char *digits = binary_digits(text, base, &is_negative);
    if (!digits)
        return call_strtoul(text, end, base);
    unsigned long number = read_binary(digits, end, &overflows);
    errno = overflows ? ERANGE : errno;
    return overflows ? ULONG_MAX : is_negative ? -number : number;
}

long serve___isoc23_strtol(bool is_private, const char *text, char **end, int base) {
    (void)is_private;
    bool is_negative = false, overflows = false;
    const char *digits = binary_digits(text, base, &is_negative);
    if (!digits)
        return call_strtol(text, end, base);
    unsigned long number = read_binary(digits, end, &overflows);
    overflows |= number > (unsigned long)LONG_MAX + is_negative;
    errno = overflows ? ERANGE : errno;
    return overflows ? (is_negative ? LONG_MIN : LONG_MAX) : (long)(is_negative ? -number : number);
}

SAME_AS(serve___isoc23_strtol) serve___isoc23_strtoll, serve___isoc23_strtoimax;
SAME_AS(serve___isoc23_strtoul) serve___isoc23_strtoull, serve___isoc23_strtoumax;
