// ISO C leaves these names to the program, so the runtime must not call them, and must pass on calls that it wraps.
// RUN: %same-as-plain -std=c11 -w --object=NAMES
// RUN: %same-as-plain -std=c11 -w --foreign-object=NAMES -static
// RUN: %same-as-plain -std=c11 -w --foreign-object=NAMES -static -fuse-ld=lld
// RUN: %same-as-plain -std=c11 -w --foreign-library=NAMES
#include <stdio.h>
#include <stdlib.h>

typedef int comparison(void *context, const void *, const void *);
/* As on BSD, the context comes before the comparison. */
void qsort_r(void *elements, size_t count, size_t size, void *context, comparison *compare);
const char *lsearch(const char *text);

#ifdef NAMES
#define MEANS_SOMETHING_ELSE(name)                                                                                     \
    void name(void) {                                                                                                  \
        puts(#name);                                                                                                   \
    }
MEANS_SOMETHING_ELSE(getauxval)
MEANS_SOMETHING_ELSE(secure_getenv)
MEANS_SOMETHING_ELSE(dl_iterate_phdr)
MEANS_SOMETHING_ELSE(gnu_get_libc_version)
MEANS_SOMETHING_ELSE(dlsym)
MEANS_SOMETHING_ELSE(pthread_atfork)
MEANS_SOMETHING_ELSE(lfind)

static comparison *chosen;
static void *chosen_context;

static int adapt(const void *a, const void *b) {
    return chosen(chosen_context, a, b);
}

void qsort_r(void *elements, size_t count, size_t size, void *context, comparison *compare) {
    chosen = compare;
    chosen_context = context;
    qsort(elements, count, size, adapt);
}

const char *lsearch(const char *text) {
    return text + 1;
}
#else
struct entry {
    int key;
    int (*show)(const char *);
};

static int shout(const char *text) {
    return printf("%s!\n", text);
}

static int by_key(void *direction, const void *a, const void *b) {
    return *(int *)direction * (((const struct entry *)a)->key - ((const struct entry *)b)->key);
}

int main(void) {
    struct entry entries[] = {{1, puts}, {3, shout}, {2, puts}};
    qsort_r(entries, 3, sizeof *entries, &(int){-1}, by_key);
    for (int index = 0; index < 3; index++)
        entries[index].show(lsearch("-sorted"));
}
#endif
