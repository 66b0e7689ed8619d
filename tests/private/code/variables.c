// Variables and literals are copied into their regions, with the addresses in them put right.
// RUN: %like-plain
// RUN: %confined -O2 -g -fcommon -ffunction-sections -fdata-sections -Wl,--gc-sections && %t | diff %t.expected -
#include "Inputs/show.h"

#include <stdint.h>
#include <string.h>

struct node {
    const struct node *next;
    const char *name;
    int (*measure)(void);
};

static int three(void) {
    return 3;
}

extern const struct node first;
static const struct node second = {&first, &"a second"[2], three};
const struct node first = {&second, "first", NULL};
const struct node *volatile start = &first;

LABEL int numbers[100] = {[1] = 1, [99] = 99};
LABEL int *volatile last = &numbers[99];
LABEL long zeroes[1 << 16];
LABEL const char key[] = "a key";
_Alignas(4096) LABEL char page[3];
extern int absent __attribute__((weak));

static LABEL int count(void) {
    static LABEL int calls = 10;
    return ++calls;
}

__attribute__((constructor)) static void before_main(void) {
    zeroes[7] = numbers[1];
}

int main(void) {
    SHOW(start->next->next == &first);
    SHOW(strlen(start->next->name));
    SHOW(start->next->measure());
    SHOW(*last);
    SHOW(zeroes[7] + zeroes[65535]);
    SHOW(key[2]);
    LABEL char *volatile address = page;
    SHOW((uintptr_t)address % 4096);
    SHOW(&absent == NULL);
    count();
    SHOW(count());
}
