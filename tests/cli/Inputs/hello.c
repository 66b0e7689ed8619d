#include <stdio.h>

static void greet(void) {
    puts("hello");
}
void (*callback)(void) = greet;

int main(void) {
    callback();
    return 0;
}
