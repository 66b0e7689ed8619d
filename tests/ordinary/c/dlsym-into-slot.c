// *(void **)&f = dlsym(...), as in POSIX's own example, on a local, a global and a field.
// RUN: %same-as-plain
#include "ordinary.h"
#include <dlfcn.h>

double (*cosine)(double);

struct strings {
    size_t (*length)(const char *);
};

NOINLINE size_t measure(const struct strings *strings) {
    return strings->length("bailey");
}

int main(void) {
    void *libm = dlopen("libm.so.6", RTLD_LAZY);
    REQUIRE(libm);
    double (*root)(double);
    *(void **)&root = dlsym(libm, "sqrt");
    *(void **)&cosine = dlsym(libm, "cos");
    printf("%.3f %.3f\n", root(2), (*cosine)(2));

    struct strings strings;
    *(void **)&strings.length = dlsym(RTLD_NEXT, "strlen");
    printf("%zu\n", measure(&strings));

    double (*power)(double, double) = (double (*)(double, double))dlvsym(libm, "pow", "GLIBC_2.2.5");
    printf("%.0f\n", power(2, 10));
    return dlclose(libm);
}
