// A pointer and its copies agree on the label of what they point to, through casts, structs and allocations.
// RUN: %expect-errors %s
#include <alloca.h>
#include <bailey/private.h>
#include <stdarg.h>
#include <stdint.h>

struct account {
    int id;
    BAILEY_PRIVATE char *key;
    char *name;
};
typedef char block[16];

BAILEY_PRIVATE char key[16];
char banner[16];
void show(const void *text);
void show_number(long value);
void show_all(int count, ...);
void keep(BAILEY_PRIVATE const void *secret);
void keep_block(BAILEY_PRIVATE block secret);
BAILEY_TRUSTED void digest(BAILEY_PRIVATE const void *in, BAILEY_PRIVATE void *out);

char *alias = key; // expected-error {{a pointer to private data is used to initialise 'alias'}}
struct account accounts[] = {{1, key, banner}, {.key = "literal"}, {.name = key}}; // expected-error {{'accounts'}}

void copies(char *out, int which) {
    char *first = key;
    char **second = &first;
    show(*second);                        // expected-error {{a pointer to private data is passed as argument 1}}
    show((const unsigned char *)key + 1); // expected-error {{'show'}}
    show(which ? key : 0);                // expected-error {{'show'}}
    out[0] = key[0];                      // expected-error {{private data is stored through 'out' to public memory}}
    keep(out);          // expected-error {{a pointer to public data is passed as argument 1 of 'keep'}}
    keep_block(banner); // expected-error {{which must point to private data}}
    keep_block(key);
    show_number(first == out);
    show_number(first - key);
}

void unnamed_objects_take_the_label_that_they_need(void) {
    keep("literal");
    keep(__func__);
    keep((char[]){1, 2});
    keep(alloca(4));
    show("literal");
}

void trusted_code_may_read_public_data(void) {
    digest(banner, key);
    digest(key, banner); // expected-error {{argument 2 of 'digest'}}
}

void structs(struct account *open, BAILEY_PRIVATE struct account *closed) {
    show(open->name);
    show(open->key);         // expected-error {{'show'}}
    show_number(closed->id); // expected-error {{'show_number'}}
    keep(&closed->id);
    *closed = *open;
    *open = *closed = *open; // expected-error {{stored through 'open'}}
    *open = *closed;         // expected-error {{stored through 'open'}}

    struct account local = {.id = key[0]};
    show(&local.name); // expected-error {{'show'}}
    union {
        char byte;
        long word;
    } either = {key[0]};
    show_number(either.word); // expected-error {{'show_number'}}
}

// These are left to the checks at run time.
void relabelling(void *context) {
    show((char *)(uintptr_t)key);
    show((BAILEY_PUBLIC char *)key);
    keep((BAILEY_PRIVATE char *)context);
}

void variable_arguments(int count, ...) {
    show_all(1, key[0]); // expected-error {{private data is passed as argument 2 of 'show_all'}}
    show_all(1, key);    // expected-error {{a pointer to private data is passed as argument 2}}
    va_list list;
    va_start(list, count);
    show(va_arg(list, char *));
    show(va_arg(list, BAILEY_PRIVATE char *)); // expected-error {{'show'}}
    va_end(list);
}

void release(char (*text)[4]);
void cleanup(void) {
    __attribute__((cleanup(release))) char text[4] = {key[0]}; // expected-error {{'release'}}
}
