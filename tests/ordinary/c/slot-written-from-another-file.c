// Another file fills a slot through void **, as redis's module API does.
// RUN: %same-as-plain --object=HOST
// RUN: %same-as-plain --foreign-library=HOST
#include <stdio.h>
#include <string.h>

int get_api(const char *name, void *slot);

#ifdef HOST
static int twice(int x) {
    return 2 * x;
}
static int square(int x) {
    return x * x;
}

int get_api(const char *name, void *slot) {
    *(void **)slot = strcmp(name, "twice") == 0 ? (void *)twice : (void *)square;
    return 0;
}
#else
int (*api_twice)(int);

struct module {
    const char *name;
    int (*compute)(int);
};

static int identity(int x) {
    return x;
}

int main(void) {
    get_api("twice", (void **)&api_twice);
    printf("never set before: %d\n", api_twice(21));

    struct module module = {"demo", identity};
    printf("own value: %d\n", module.compute(7));
    get_api("square", (void **)&module.compute);
    printf("replaced: %d\n", module.compute(7));
    module.compute = identity;
    printf("own value again: %d\n", module.compute(7));
    return 0;
}
#endif
