// From here on the names of calls.h stand for private twins, so the same statements go through the second portals.
#include "trusted.h"

static BAILEY_PRIVATE char private_texts[BUFFERS][ROOM], private_zeroes[BUFFERS][ROOM];
static BAILEY_PRIVATE char *BAILEY_PRIVATE private_end;
static BAILEY_PRIVATE long private_number;
static BAILEY_PRIVATE double private_real;
static int ignores_errno;

// For the size of a block, which must be public.
static long public_number(void) {
    return number;
}

static void take_arguments(int is_errno_kept_back) {
    ignores_errno = is_errno_kept_back;
    memcpy(private_texts, texts, sizeof texts);
    private_number = number;
    private_real = real;
}

// The same place in the public buffers. A block's text is copied.
static char *twin_of(char *pointer, int is_text) {
    static char block[32];
    size_t in_texts = pointer - (BAILEY_PUBLIC char *)private_texts;
    size_t in_zeroes = pointer - (BAILEY_PUBLIC char *)private_zeroes;
    if (in_texts < sizeof texts)
        return texts[0] + in_texts;
    if (in_zeroes < sizeof zeroes)
        return zeroes[0] + in_zeroes;
    if (!pointer || !is_text)
        return pointer;
    reveal(block, sizeof block, (BAILEY_PRIVATE char *)pointer, sizeof block);
    return block;
}

static void reveal_buffers(void) {
    reveal(texts, sizeof texts, private_texts, sizeof texts);
    reveal(zeroes, sizeof zeroes, private_zeroes, sizeof zeroes);
    reveal(&end, sizeof end, (BAILEY_PRIVATE void *)&private_end, sizeof end);
    end = twin_of(end, 0);
}

static void show_privately(BAILEY_PRIVATE const void *result, size_t size, int is_pointer, int is_text,
                           int is_long_double) {
    union {
        char *pointer;
        long double widest;
    } copy;
    reveal(&copy, size, result, size);
    reveal_buffers();
    if (is_pointer)
        copy.pointer = twin_of(copy.pointer, is_text);
    if (ignores_errno)
        errno = 0;
    show(&copy, size, is_pointer, is_text, is_long_double);
}

static BAILEY_PRIVATE int compare_privately(BAILEY_PRIVATE const void *left, BAILEY_PRIVATE const void *right) {
    return *(const char *)left - *(const char *)right;
}

#define LISTED_PRIVATELY(name, ...)                                                                                    \
    static void use_private_##name(va_list list) {                                                                     \
        SHOW(name(__VA_ARGS__, list));                                                                                 \
    }

#define texts private_texts
#define zeroes private_zeroes
#define end private_end
#define number private_number
#define real private_real
#define compare compare_privately
#define show(result, ...) show_privately((BAILEY_PRIVATE const void *)(result), __VA_ARGS__)

LISTED_PRIVATELY(vsprintf, zeroes[0], "%s %d")
LISTED_PRIVATELY(vsnprintf, zeroes[0], number, "%s %d")
