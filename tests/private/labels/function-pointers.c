// A function pointer has the labels of its parameters and result.
// RUN: %expect-errors %s
#include <bailey/private.h>

BAILEY_PRIVATE int secret;
void show(int value);
void keep(BAILEY_PRIVATE int value);
BAILEY_PRIVATE int fetch(void);

struct handlers {
    void (*on_public)(int);
    void (*on_private)(BAILEY_PRIVATE int);
    int (*get)(void);
};

struct handlers right = {show, keep};
struct handlers wrong = {.on_private = show}; // expected-error {{labels of its parameters or result do not match}}

void declared(struct handlers *handlers) {
    handlers->on_private(secret);
    handlers->on_public(secret); // expected-error {{private data is passed as argument 1 of 'on_public'}}
    handlers->get = fetch;       // expected-error {{do not match}}
}

void inferred(void) {
    void (*sink)(int) = keep;
    sink(secret);
    int (*source)(void) = fetch;
    show(source());           // expected-error {{'show'}}
    void (*leak)(int) = show; // expected-error {{do not match}}
    (*leak)(secret);
    ((void (*)(unsigned))show)(secret); // expected-error {{argument 1 of a call}}
}

void (*stored)(void);
void left_to_run_time(void) {
    stored = (void (*)(void))keep;
    ((void (*)(int))stored)(secret);
}
