// String and memory functions work on either label. I/O takes public data.
// RUN: %expect-errors %s
// RUN: %expect-errors -O2 -D_FORTIFY_SOURCE=2 %s
#include <bailey/private.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

BAILEY_PRIVATE char key[16];
char banner[16];
void show(long value);

void input_and_output(void) {
    puts(key);                                   // expected-error {{'puts'}}
    write(1, key, 4);                            // expected-error {{argument 2 of 'write'}}
    printf("%s", key);                           // expected-error {{argument 2 of 'printf'}}
    printf("%c", key[0]);                        // expected-error {{argument 2 of 'printf'}}
    __builtin_dump_struct((div_t *)key, printf); // expected-error {{'printf'}}
    exit(key[0]);                                // expected-error {{'exit'}}
}

void copying(void) {
    memcpy(key, banner, 4);
    puts(memcpy(banner, "text", 5));
    memcpy(banner, key, 4);           // expected-error {{private data is written by 'memcpy' to public memory}}
    __builtin_memcpy(banner, key, 4); // expected-error {{to public memory}}
    memset(banner, key[0], 4);        // expected-error {{'memset'}}
    memset(banner, 0, key[0]);        // expected-error {{'memset'}}
    snprintf(key, 8, "%s %d", banner, 1);
    snprintf(banner, 8, "%s", key); // expected-error {{'snprintf'}}
    snprintf(key, 8, "%d", key[0]); // expected-error {{argument 4 of 'snprintf'}}
}

void computing(void) {
    show((long)strlen(banner));
    show((long)strlen(key));   // expected-error {{'show'}}
    show(strcmp(banner, key)); // expected-error {{'show'}}
    show(isalpha(key[0]));     // expected-error {{'show'}}
    show(tolower(key[0]));     // expected-error {{'show'}}
    show((long)sqrt(key[0]));  // expected-error {{'show'}}
    puts(strchr(banner, ':'));
    puts(strchr(key, ':')); // expected-error {{'puts'}}
    char *end = NULL;
    key[0] = (char)strtol(key, &end, 10); // expected-error {{which errno tells}}
    show(*end);                           // expected-error {{'show'}}
}

BAILEY_MAY_BRANCH BAILEY_PRIVATE char *allocating(void) {
    char *open = malloc(4);
    puts(open);
    char *closed = malloc(4);
    closed[0] = key[0];
    char *grown = realloc(closed, 8);
    puts(grown);       // expected-error {{'puts'}}
    puts(strdup(key)); // expected-error {{'puts'}}
    free(open);
    free(grown);
    return strdup(banner);
}

int by_public(const void *first, const void *second);
BAILEY_PRIVATE int by_private(BAILEY_PRIVATE const void *first, BAILEY_PRIVATE const void *second);

BAILEY_MAY_BRANCH void sorting(void) {
    qsort(banner, 4, 1, by_public);
    qsort(key, 4, 1, by_private);
    qsort(key, 4, 1, by_public); // expected-error {{argument 4 of 'qsort'}}
}

BAILEY_PRIVATE double real;
BAILEY_PRIVATE char random_bytes[16];

int errors(void) {
    real = pow(real, 2); // expected-error {{errno is public}}
    real = floor(real);
    getentropy(random_bytes, sizeof random_bytes);
    return errno;
}
