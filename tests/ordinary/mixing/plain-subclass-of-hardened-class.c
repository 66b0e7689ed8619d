// A hardened library copies a parent class, and plain code overrides members: with its own functions, with one of the
// library's, and for a while, as a hook does.
// RUN: %same-as-plain --library=LIBRARY --foreign-main
// RUN: %same-as-plain --library=LIBRARY --foreign-main -fno-pie -no-pie
// RUN: %same-as-plain --object=LIBRARY --foreign-object=SUBCLASS -DAPART
// RUN: %same-as-plain --library=LIBRARY --foreign-library=SUBCLASS -DAPART
#include "ordinary.h"

struct class {
    long size;
    operation first, second, third;
};

void *derive(void (*initialise)(void *));
void derive_in(struct class *class, void (*initialise)(void *));
void show(void *class);
int exported(int x);
void use_subclass(void);

#ifdef LIBRARY
int exported(int x) {
    return x + 1000;
}

void *derive(void (*initialise)(void *)) {
    static const struct class parent = {sizeof parent, twice, twice, twice};
    void *class = memcpy(malloc(sizeof parent), &parent, sizeof parent);
    initialise(class);
    return class;
}

void derive_in(struct class *class, void (*initialise)(void *)) {
    *class = (struct class){sizeof *class, twice, twice, twice};
    initialise(class);
}

void show(void *class) {
    struct class copy = *(struct class *)class;
    printf("%d %d %d\n", ((struct class *)class)->first(5), ((struct class *)class)->second(5), copy.third(5));
}
#else
#if defined(SUBCLASS) || !defined(APART)
operation from_table[] = {negate};

static void initialise(void *class) {
    ((struct class *)class)->first = square;
    ((struct class *)class)->second = from_table[0];
#ifndef APART
    ((struct class *)class)->third = exported;
#endif
}

void use_subclass(void) {
    struct class *class = derive(initialise);
    show(class);
    operation old = class->third;
    class->third = square;
    show(class);
    class->third = old;
    show(class);
    derive_in(class, initialise);
    show(class);
}
#endif

#ifndef SUBCLASS
int main(void) {
    use_subclass();
    return 0;
}
#endif
#endif
