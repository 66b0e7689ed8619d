// The optimiser may give a local and its copy one place. The end of one's scope must not end the other's records.
// RUN: %same-as-plain
#include "ordinary.h"

struct table {
    char name[16];
    operation entries[4];
};

volatile size_t two = 2;

int main(void) {
    struct table copy;
    {
        struct table original = {0};
        original.entries[two] = square;
        memcpy(original.name, "abc", two);
        copy = original;
    }
    printf("%d\n", copy.entries[two](3));
}
