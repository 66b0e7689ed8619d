// Code that annotates nothing compiles to the same object whether or not it includes the header, and to the same
// instructions beside checked data that it does not use.
// RUN: for language in c c++; do for level in -O0 -O2; do \
// RUN:   %bailey-cc -x $language $level -c %s -o %t.without.o && \
// RUN:   %bailey-cc -x $language $level -c %s -o %t.with.o -include bailey/data.h && cmp %t.without.o %t.with.o && \
// RUN:   %bailey-cc -x $language $level -c %s -o %t.beside.o -include bailey/data.h -DCHECKED=BAILEY_CHECKED && \
// RUN:   llvm-objdump -dr - < %t.without.o > %t.without.txt && llvm-objdump -dr - < %t.beside.o > %t.beside.txt && \
// RUN:   diff %t.without.txt %t.beside.txt && not grep bailey_data %t.without.txt || exit 1; done; done
#include <stdlib.h>
#include <string.h>

#ifndef CHECKED
#define CHECKED
#endif

struct session {
    char name[16];
    int visits;
    CHECKED int level;
};

struct point {
    int x, y;
};

int visit(struct session *session) {
    return session->name[0] + session->visits++;
}

struct point *moved(const struct point *from, int by) {
    struct point *to = (struct point *)malloc(sizeof *to);
    memcpy(to, from, sizeof *to);
    to->x += by;
    return to;
}
