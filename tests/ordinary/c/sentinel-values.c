// A slot holds a sentinel that is not code, like SQLITE_TRANSIENT. It is stored, copied, returned and compared.
// RUN: %same-as-plain
#include "ordinary.h"

typedef void (*destructor)(void *);
#define STATIC ((destructor)0)
#define TRANSIENT ((destructor)(intptr_t)-1)

struct text {
    char *bytes;
    destructor release;
};

destructor policies[] = {STATIC, TRANSIENT, free, NULL};
intptr_t dynamic_sentinel = 2;

NOINLINE void bind(struct text *text, char *bytes, destructor release) {
    *text = (struct text){bytes, release};
}
NOINLINE destructor policy_of(const struct text *text) {
    return text->release;
}

int main(void) {
    policies[3] = (destructor)dynamic_sentinel;
    for (size_t i = 0; i < COUNT(policies); i++) {
        struct text text, copy;
        bind(&text, strdup("value"), policies[i]);
        copy = text;
        destructor release = policy_of(&copy);
        if (release == STATIC || release == TRANSIENT || release == (destructor)2) {
            printf("sentinel %ld\n", (long)(intptr_t)release);
            free(copy.bytes);
        } else {
            release(copy.bytes);
            puts("released");
        }
    }
    return 0;
}
