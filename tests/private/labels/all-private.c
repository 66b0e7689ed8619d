// Under -fbailey-private=all, what has no annotation is private, except at the boundary with trusted code.
// RUN: %expect-errors -fbailey-private=all %s
#include <bailey/private.h>
#include <stdio.h>

int total;
BAILEY_PUBLIC int shown;
BAILEY_TRUSTED int declassify(BAILEY_PRIVATE int value);
BAILEY_TRUSTED void show(int value);

int larger(int first, int second) {
    return first > second ? first : second; // expected-error {{branch on private data}}
}

void greet(BAILEY_PUBLIC const char *name) {
    puts(name);
}

int main(int argc, char **argv) {
    char line[16];
    greet(argv[0]);
    greet(fgets(line, sizeof line, stdin));
    total = larger(argc, line[0]);
    shown = declassify(total);
    printf("%d\n", shown);
    show(total);          // expected-error {{'show'}}
    shown = larger(1, 2); // expected-error {{assigned to 'shown'}}
}
