/* Public copies of the locale's tables, and the functions of <ctype.h>. */
#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <string.h>

#include "private/entries.h"
#include "private/libc/serve.h"
#include "private/libc/start.h"

/* The tables take a signed or an unsigned char. */
#define BEFORE_ZERO 128
#define TABLE_LENGTH (BEFORE_ZERO + UCHAR_MAX + 1)

static struct tables {
    const unsigned short *classes;
    const int32_t *lower, *upper;
    unsigned short class_table[TABLE_LENGTH];
    int32_t lower_table[TABLE_LENGTH], upper_table[TABLE_LENGTH];
    struct lconv conventions;
} *tables;

static void copy_tables(void) {
    tables->classes = tables->class_table + BEFORE_ZERO;
    tables->lower = tables->lower_table + BEFORE_ZERO;
    tables->upper = tables->upper_table + BEFORE_ZERO;
    memcpy(tables->class_table, *__ctype_b_loc() - BEFORE_ZERO, sizeof tables->class_table);
    memcpy(tables->lower_table, *__ctype_tolower_loc() - BEFORE_ZERO, sizeof tables->lower_table);
    memcpy(tables->upper_table, *__ctype_toupper_loc() - BEFORE_ZERO, sizeof tables->upper_table);
}

void start_character_classes(void) {
    tables = lasting_block(sizeof *tables);
    copy_tables();
}

PRIVATE_ENTRY(__bailey_public___ctype_b_loc, RETURNS_PUBLIC_WORD) void *find_classes(void) {
    return (void *)&tables->classes;
}

PRIVATE_ENTRY(__bailey_public___ctype_tolower_loc, RETURNS_PUBLIC_WORD) void *find_lower_case(void) {
    return (void *)&tables->lower;
}

PRIVATE_ENTRY(__bailey_public___ctype_toupper_loc, RETURNS_PUBLIC_WORD) void *find_upper_case(void) {
    return (void *)&tables->upper;
}

#define SERVE_CLASS(name)                                                                                              \
    int serve_##name(bool is_private, int character) {                                                                 \
        (void)is_private;                                                                                              \
        return character >= -BEFORE_ZERO && character <= UCHAR_MAX ? name(character) : 0;                              \
    }
SERVE_CLASS(isalnum)
SERVE_CLASS(isalpha)
SERVE_CLASS(isblank)
SERVE_CLASS(iscntrl)
SERVE_CLASS(isdigit)
SERVE_CLASS(isgraph)
SERVE_CLASS(islower)
SERVE_CLASS(isprint)
SERVE_CLASS(ispunct)
SERVE_CLASS(isspace)
SERVE_CLASS(isupper)
SERVE_CLASS(isxdigit)

const char *serve_setlocale(int category, const char *name) {
    follow_environment();
    const char *result = setlocale(category, name);
    if (name && result)
        copy_tables();
    return result;
}

/* The struct is pointers to strings, and then single bytes. */
struct lconv *serve_localeconv(void) {
    struct lconv copy = *localeconv();
    char *texts[offsetof(struct lconv, int_frac_digits) / sizeof(char *)];
    memcpy(texts, &copy, sizeof texts);
    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++)
        texts[index] = lasting_text(texts[index]);
    memcpy(&copy, texts, sizeof texts);
    tables->conventions = copy;
    return &tables->conventions;
}
