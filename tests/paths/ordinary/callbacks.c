// Callbacks: passed as constants, chosen at run time, changed on the way, and called by libc and the loader.
// RUN: %every-build
#include "paths.h"
#include <link.h>
#include <pthread.h>

typedef int operation(int);

OPAQUE static int twice(int value) {
    return CHECK_PATH() + 2 * value;
}
OPAQUE static int negate(int value) {
    return CHECK_PATH() - value;
}

OPAQUE static int apply(operation *callback, int value) {
    return callback(value) + 1;
}
OPAQUE static int pass_on(int value, operation *callback) {
    return apply(callback, value);
}
OPAQUE static int with_default(operation *callback) {
    return (callback ? callback : twice)(5) + 1;
}
OPAQUE static int alternate(operation *one, operation *other, int count) {
    return count ? one(count) + alternate(other, one, count - 1) : 0;
}

OPAQUE static void replace(operation **callback) {
    *callback = negate;
}
OPAQUE static int after_replacing(operation *callback) {
    replace(&callback);
    return callback(3) + 1;
}

static int compare(const void *one, const void *other) {
    return twice(*(const int *)one - *(const int *)other);
}
static int compare_by_tail_call(const void *one, const void *other) {
    return strcmp(one, other);
}
static int count_file(struct dl_phdr_info *file, size_t size, void *unused) {
    return twice(0);
}
static void say(void) {
    printf("%d\n", twice(4));
}
__attribute__((constructor)) static void before(void) {
    say();
}
__attribute__((destructor)) static void after(void) {
    say();
}

static operation *resolve(void) {
    return negate;
}
int resolved(int) __attribute__((ifunc("resolve")));

int main(void) {
    printf("%d %d %d %d\n", apply(twice, 1), apply(negate, 1), pass_on(2, twice), pass_on(2, abs));
    printf("%d %d\n", with_default(NULL), with_default(negate));
    printf("%d %d %d\n", alternate(twice, negate, 9), after_replacing(twice), resolved(6));

    int numbers[] = {5, 3, 9, 1, 7};
    char words[][4] = {"one", "two", "six"};
    qsort(numbers, 5, sizeof *numbers, compare);
    qsort(words, 3, sizeof *words, compare_by_tail_call);
    printf("%d %s %d\n", numbers[0], words[1], CHECK_PATH());

    pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, say);
    dl_iterate_phdr(count_file, NULL);
    return atexit(say);
}
