// Private variable arguments cannot be read as public, nor public ones as private.
// RUN: %expect-errors %s
#include <bailey/private.h>
#include <stdarg.h>
#include <stdio.h>

BAILEY_PRIVATE char key[8];
char name[8];
int shown;

void keep_all(BAILEY_PRIVATE int count, ...);
void keep_list(BAILEY_PRIVATE va_list list);
void show_list(va_list list);

void passing(void) {
    keep_all(3, key, key[0], "a literal");
    keep_all(1, name); // expected-error {{a pointer to public data is passed as argument 2}}
}

void keeping(BAILEY_PRIVATE int count, ...) {
    va_list list;
    va_start(list, count);
    keep_list(list);
    key[0] = *va_arg(list, char *);
    shown = va_arg(list, int);               // expected-error {{assigned to 'shown'}}
    shown = va_arg(list, BAILEY_PUBLIC int); // expected-error {{used as a va_list}}
    show_list(list);                         // expected-error {{'show_list'}}
    vprintf("%d", list);                     // expected-error {{'vprintf'}}
    vsnprintf(key, sizeof key, "%d", list);  // expected-error {{'vsnprintf'}}
    va_end(list);
}

void showing(int count, ...) {
    va_list list;
    va_start(list, count); // expected-error {{used as a va_list}}
    keep_list(list);
    va_end(list);
}
