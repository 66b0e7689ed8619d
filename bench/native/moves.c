// moves COUNT: shifts an array of COUNT callbacks up and down by one place, as a sorted list or a queue does.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long (*step)(unsigned long);

static unsigned long increment(unsigned long value) {
    return value + 1;
}

static unsigned long triple(unsigned long value) {
    return value * 3;
}

int main(int argc, char **argv) {
    size_t count = argc == 2 ? strtoul(argv[1], NULL, 10) : 0;
    step *steps = count ? (step *)calloc(count + 1, sizeof *steps) : NULL;
    if (!steps)
        errx(2, "usage: moves COUNT");
    for (size_t i = 0; i <= count; i++)
        steps[i] = i % 3 ? increment : triple;
    unsigned long sum = 0;
    for (size_t round = 0; round < 200000000 / (count + 50); round++) {
        memmove((void *)(steps + (round % 2)), (void *)(steps + 1 - (round % 2)), count * sizeof *steps);
        sum = steps[count / 2](sum);
    }
    free((void *)steps);
    printf("%lu\n", sum);
}
