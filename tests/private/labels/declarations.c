// Annotations that disagree, or that cannot be honoured, are errors.
// RUN: %expect-errors %s
#include <bailey/private.h>
#include <unistd.h>

extern BAILEY_PRIVATE int secret;
int secret; // expected-error {{the labels of 'secret' differ from its previous declaration's}}
extern char *text;
BAILEY_PRIVATE char *text; // expected-error {{the labels of 'text' differ}}

void keep(int slot, BAILEY_PRIVATE char *key);
void keep(int slot, char *key) {} // expected-error {{the labels of parameter 2 of 'keep' differ}}
int fetch(void);
BAILEY_PRIVATE int fetch(void);                                         // expected-error {{the result of 'fetch'}}
ssize_t write(int file, BAILEY_PRIVATE const void *bytes, size_t size); // expected-error {{parameter 2 of 'write'}}
void visit(void (*callback)(BAILEY_PRIVATE int));
void visit(void (*callback)(int)); // expected-error {{parameter 1 of 'visit'}}

typedef BAILEY_PRIVATE char private_char;
void same(BAILEY_PRIVATE char key[]);
void same(private_char *key);
void same(char BAILEY_PRIVATE *key) {}

BAILEY_PRIVATE int count;
void in_a_block(void) {
    extern int count; // expected-error {{the labels of 'count' differ}}
}

struct mixed {
    int id;
    BAILEY_PRIVATE char key[8]; // expected-error {{field 'key' cannot have a label of its own}}
};
BAILEY_PUBLIC private_char both;    // expected-error {{both BAILEY_PRIVATE and BAILEY_PUBLIC}}
int misplaced(void) BAILEY_PRIVATE; // expected-error {{a function cannot be private}}

BAILEY_TRUSTED void defined_here(void);
void defined_here(void) {}                        // expected-error {{must be defined in a file built without}}
BAILEY_TRUSTED void say(const char *format, ...); // expected-error {{cannot be variadic}}
BAILEY_TRUSTED void unknown();                    // expected-error {{needs a prototype}}

__asm__("nop");                                  // expected-error {{assembly cannot be confined}}
int main(int argc, BAILEY_PRIVATE char **argv) { // expected-error {{of 'main' are public}}
    __asm__ volatile("nop");                     // expected-error {{inline assembly cannot be confined}}
    __asm__ volatile("" ::: "memory");
}

BAILEY_TRUSTED int variable; // expected-error {{BAILEY_TRUSTED applies only to a function}}
