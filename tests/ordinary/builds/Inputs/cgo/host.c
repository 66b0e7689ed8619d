#include <stdio.h>

int apply(int (*function)(int), int value);

static int square(int value) {
    return value * value;
}

int main(void) {
    printf("%d\n", apply(square, 7));
}
