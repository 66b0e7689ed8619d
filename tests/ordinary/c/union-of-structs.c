// Structs with callbacks share a union with other structs, and are reached through a pointer to the member.
// RUN: %same-as-plain
#include "ordinary.h"

struct text {
    char bytes[32];
};

union object {
    struct job job;
    struct text text;
    struct {
        operation first, second, third;
    } chain;
};

NOINLINE void copy_object(union object *to, const union object *from) {
    *to = *from;
}
NOINLINE int run_chain(const union object *object) {
    return object->chain.third(object->chain.second(object->chain.first(3)));
}

int main(void) {
    union object object, copy;
    for (int round = 0; round < 3; round++) {
        init_job(&object.job, round);
        copy_object(&copy, &object);
        printf("%d\n", run_job(&copy.job));

        strcpy(object.text.bytes, "long enough to cover a slot");
        copy_object(&copy, &object);
        puts(copy.text.bytes);

        object.chain.first = twice;
        object.chain.second = square;
        object.chain.third = negate;
        copy_object(&copy, &object);
        printf("%d\n", run_chain(&copy));

        object.job = (struct job){"", twice, 4};
        object.job.run = square;
        printf("%d\n", run_job(&object.job));
    }
    return 0;
}
