// Each inferred label reaches the machine code: private data computes the same as in a plain build, and the verifier
// accepts how. An object or an access with the wrong label would fault.
// RUN: %plain -w %s %S/Inputs/reveal.c -lm -o %t.plain && %t.plain > %t.expected
// RUN: %plain -c %S/Inputs/reveal.c -o %t.reveal.o
// DEFINE: %{level} =
// DEFINE: %{check} = %bailey-cc -fbailey-private -Wno-bailey-private-branch %{level} %s %t.reveal.o -lm -o %t && \
// DEFINE:     %t | diff %t.expected - && %bailey verify --allow-branches %t
// RUN: %{check}
// REDEFINE: %{level} = -O2 -g
// RUN: %{check}
#include <alloca.h>
#include <bailey/private.h>
#include <byteswap.h>
#include <complex.h>
#include <ctype.h>
#include <emmintrin.h>
#include <math.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

BAILEY_TRUSTED long reveal(BAILEY_PRIVATE long value);
#define SHOW(value) printf("%s = %ld\n", #value, reveal((long)(value)))

struct pair {
    int first;
    double second;
};

struct record {
    char name[24];
    unsigned small : 3;
    unsigned large : 20;
    BAILEY_PRIVATE struct record *next;
    const char *title;
};

struct __attribute__((packed)) header {
    char kind;
    long length;
};

BAILEY_PRIVATE int secret = 7;
BAILEY_PRIVATE char key[] = "open:sesame:42";
BAILEY_PRIVATE const char *greeting = "hello";
BAILEY_PRIVATE const char *words[] = {"one", [1 ... 2] = "more"};
BAILEY_PRIVATE int *primes = (int[]){2, 3, 5};
BAILEY_PRIVATE struct record last = {"last", 1, 2, NULL, "public title"};
BAILEY_PRIVATE struct record chain = {.name = "first", .next = &last};
const char digits[] = "0123456789";

static BAILEY_PRIVATE long sum(BAILEY_PRIVATE const char *text) {
    long total = 0;
    while (*text)
        total += *text++;
    return total;
}

static void unnamed_objects(void) {
    SHOW(sum("literal") + sum(__func__) + sum(greeting) + sum(words[2]) + primes[2]);
    SHOW(sum((char[]){key[0], 1, 0}));
    char *room = alloca(8);
    strncpy(room, key, 7)[7] = 0;
    SHOW(sum(room));
    SHOW(sum(digits[0] ? "this" : key));
}

static void locals(int size) {
    static int calls = 3;
    char copy[8] = "initial";
    int zeroes[40] = {0};
    int varying[size];
    calls += secret;
    copy[0] = key[1];
    zeroes[secret] = calls;
    for (int index = 0; index < size; index++)
        varying[index] = secret * index;
    int *alias = &varying[1];
    int **deeper = &alias;
    SHOW(sum(copy) + zeroes[7] + zeroes[8] + (*deeper)[1] + digits[secret]);
}

static void skipped_declaration(int which) {
    switch (which) {
        char text[8];
    default:
        strcpy(text, "ab");
        SHOW(sum(text));
    }
}

static BAILEY_PRIVATE struct pair doubled(BAILEY_PRIVATE struct pair pair) {
    return (struct pair){pair.first * 2, pair.second * 2};
}

static BAILEY_PRIVATE struct record renamed(BAILEY_PRIVATE struct record record, char letter) {
    record.name[0] = letter;
    record.large++;
    return record;
}

static struct record blank(void) {
    return (struct record){"blank"};
}

static void structs(int which) {
    struct pair open = {1, 2.5};
    struct pair closed = doubled(doubled(open));
    SHOW(closed.first + closed.second + doubled(closed).first);
    struct record copy = renamed(*chain.next, 'p');
    SHOW(sum(copy.name) + copy.large + sum(renamed(blank(), 'c').name));
    copy = which ? blank() : chain;
    copy.small = secret;
    SHOW(sum(copy.name) + copy.small);
    struct record other = copy = chain;
    SHOW(other.next->title[0]);
    struct header *header = (struct header *)key;
    SHOW(header->length);
}

static unsigned rotate(unsigned word, int by) {
    return word << by | word >> (32 - by);
}

static void operations(void) {
    SHOW(rotate(secret, 3) + bswap_32(secret) + __builtin_popcount(secret));
    printf("%u\n", rotate(1, 4));
    int product = 0;
    SHOW(__builtin_mul_overflow(secret, 6, &product));
    SHOW(product);
    _Atomic int counter = 0;
    atomic_fetch_add(&counter, secret);
    int expected = 7;
    SHOW(atomic_compare_exchange_strong(&counter, &expected, 9));
    SHOW(counter++ + __sync_fetch_and_add(&product, 1));
    double complex number = secret + (2.0 * I);
    SHOW(__real__(number + number));
    SHOW(_mm_cvtsi128_si32(_mm_add_epi32(_mm_set1_epi32(secret), _mm_set1_epi32(1))));
    SHOW(((long double)secret * 1.5L) + (long)(((__int128)secret << 70) >> 68));
    SHOW(({
        int twice = secret * 2;
        twice ?: 1;
    }));
    char *aligned = (char *)(((uintptr_t)key + 3) & ~(uintptr_t)0);
    SHOW(*aligned);
}

static BAILEY_PRIVATE int ascending(BAILEY_PRIVATE const void *first, BAILEY_PRIVATE const void *second) {
    return *(const char *)first - *(const char *)second;
}

static void library(void) {
    char *copy = strdup(key);
    copy = realloc(copy, 64);
    SHOW(strlen(strcat(copy, digits)) + (strcmp(copy, key) > 0) + toupper(*copy) + !!isalpha(*copy));
    char *end = NULL;
    SHOW(strtol(strrchr(key, ':') + 1, &end, 10));
    SHOW(end - key);
    char *rest = NULL;
    for (char *word = strtok_r(copy, ":", &rest); word; word = strtok_r(NULL, ":", &rest))
        SHOW(*word);
    char line[40];
    snprintf(line, sizeof line, "%d %s %s", 1, key, digits);
    qsort(line, 20, 1, ascending);
    SHOW((line[0] * line[19]) + sqrt(secret * 7.0) + pow(secret, 2));
    free(copy);
}

static BAILEY_PRIVATE int negate(BAILEY_PRIVATE int value) {
    return -value;
}

static void function_pointers(void) {
    int (*volatile inferred)(int) = negate;
    static const struct {
        BAILEY_PRIVATE long (*apply)(BAILEY_PRIVATE const char *);
    } table[] = {{sum}};
    SHOW(inferred(secret) + table[0].apply(key));
}

int main(int argc, char **argv) {
    unnamed_objects();
    locals(argc + 3);
    skipped_declaration(argc);
    structs(argc);
    operations();
    library();
    function_pointers();
}
