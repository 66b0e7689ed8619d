// Instructions that start with a function pointer are laid out in a growing byte array, as in nginx's script engine.
// RUN: %same-as-plain -fno-strict-aliasing
#include "ordinary.h"

struct engine {
    unsigned char *ip;
    long value;
};
typedef void (*code_pt)(struct engine *);
struct add_code {
    code_pt code;
    uintptr_t amount;
};

static void add(struct engine *engine) {
    engine->value += ((struct add_code *)engine->ip)->amount;
    engine->ip += sizeof(struct add_code);
}

static void shift(struct engine *engine) {
    engine->value *= 2;
    engine->ip += sizeof(code_pt);
}

unsigned char *codes;
size_t used;

NOINLINE void *append(size_t size) {
    unsigned char *grown = malloc(used + size);
    if (codes)
        memcpy(grown, codes, used);
    free(codes);
    codes = grown;
    used += size;
    return codes + used - size;
}

int main(void) {
    for (int i = 1; i <= 5; i++) {
        struct add_code *code = append(sizeof *code);
        code->code = add;
        code->amount = i;
        *(uintptr_t *)append(sizeof(uintptr_t)) = (uintptr_t)shift;
    }
    *(uintptr_t *)append(sizeof(uintptr_t)) = 0;

    struct engine engine = {codes, 0};
    while (*(uintptr_t *)engine.ip) {
        code_pt code = *(code_pt *)engine.ip;
        code(&engine);
    }
    printf("%ld\n", engine.value);
    return 0;
}
