// A copy ends in the word where a packed slot starts, and its source has an old record there, from the cell's last use.
// RUN: %same-as-plain
#include "ordinary.h"

struct __attribute__((packed)) head {
    operation first;
    char name[18];
};

struct __attribute__((packed)) whole {
    struct head head;
    operation second;
};

NOINLINE void use_as_table(operation *table) {
    for (int index = 0; index < 4; index++)
        table[index] = square;
}

// With a short name, the old pointer's bytes are still there.
NOINLINE void use_as_head(struct head *head, const char *name) {
    head->first = twice;
    memcpy(head->name, name, strlen(name) + 1);
}

NOINLINE void copy_bytes(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

NOINLINE void show(const struct whole *whole) {
    printf("%s %d %d\n", whole->head.name, whole->head.first(5), whole->second(5));
}

int main(void) {
    const char *names[] = {"seventeen letters", "short"};
    void *cell = malloc(4 * sizeof(operation));
    struct whole *whole = malloc(sizeof *whole);
    for (size_t index = 0; index < COUNT(names); index++) {
        use_as_table((operation *)cell);
        use_as_head(cell, names[index]);
        whole->second = negate;
        copy_bytes(whole, cell, sizeof(struct head));
        show(whole);
    }
    free(whole);
    free(cell);
    return 0;
}
