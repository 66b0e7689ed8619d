/* One of each thing that recovery must find. */
#include <stdio.h>
#include <stdlib.h>

#define OPAQUE __attribute__((noipa))

OPAQUE int only_called(int value) {
    return value + 1;
}
OPAQUE int in_a_table(int value) {
    return value + 2;
}
OPAQUE int first_callback(int value) {
    return value + 3;
}
OPAQUE int second_callback(int value) {
    return value + 4;
}
int (*table[])(int) = {in_a_table};

OPAQUE int apply(int (*callback)(int)) {
    return callback(1) + 1;
}
OPAQUE int passes_first(void) {
    return apply(first_callback) + 1;
}
OPAQUE int passes_second(void) {
    return apply(second_callback) + 1;
}

OPAQUE int jumped_to(int value) {
    return value * 3;
}
OPAQUE int jumps(int value) {
    return jumped_to(value + 1);
}
OPAQUE int calls_jumper(int value) {
    return jumps(value) + 1;
}

OPAQUE void gives_up(void) {
    exit(1);
}
OPAQUE int calls_gives_up(void) {
    gives_up();
    return 1;
}

OPAQUE int chooses(int value) {
    switch (value) {
    case 0:
        return only_called(1) + 1;
    case 1:
        return only_called(5) * 3;
    case 2:
        return only_called(9) - 7;
    case 3:
        return only_called(2) ^ 5;
    case 4:
        return only_called(4) | 8;
    default:
        return 0;
    }
}

OPAQUE int prints(void) {
    return puts("text") + 1;
}

int main(int count, char **arguments) {
    return chooses(count) + 1;
}
