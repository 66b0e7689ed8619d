// A function pointer lives in a tagged union that is copied through its integer member, like Lua's Value.
// RUN: %same-as-plain
#include "ordinary.h"

struct value {
    union {
        void *object;
        operation function;
        long long integer;
        double number;
    } as;
    char is_function;
};

NOINLINE void copy_as_integer(struct value *to, const struct value *from) {
    to->as.integer = from->as.integer;
    to->is_function = from->is_function;
}

NOINLINE void copy_as_union(struct value *to, const struct value *from) {
    to->as = from->as;
    to->is_function = from->is_function;
}

NOINLINE long long evaluate(const struct value *value) {
    return value->is_function ? value->as.function(6) : value->as.integer;
}

int main(void) {
    struct value *stack = calloc(3, sizeof *stack);
    stack[0] = (struct value){.as.function = twice, .is_function = 1};
    stack[1] = (struct value){.as.function = square, .is_function = 1};
    stack[2] = (struct value){.as.integer = 99};
    struct value top = {.as.function = negate, .is_function = 1};
    for (int i = 0; i < 3; i++) {
        copy_as_integer(&top, &stack[i]);
        printf("%lld\n", evaluate(&top));
        copy_as_union(&top, &stack[2 - i]);
        printf("%lld\n", evaluate(&top));
    }
    free(stack);
    return 0;
}
