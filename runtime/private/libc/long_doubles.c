/* Mathematics on long doubles, which untrusted code passes in its buffer. */
#include <math.h>

#include "private/libc/serve.h"

static long double argument(const long double *buffer, size_t index) {
    return *(const long double *)readable(buffer + index, sizeof *buffer);
}

#define OF_ONE(name)                                                                                                   \
    long double serve_##name(const long double *buffer) {                                                              \
        return name(argument(buffer, 0));                                                                              \
    }
OF_ONE(sinl)
OF_ONE(cosl)
OF_ONE(tanl)
OF_ONE(atanl)
OF_ONE(expl)
OF_ONE(logl)
OF_ONE(log2l)
OF_ONE(log10l)
OF_ONE(sqrtl)
OF_ONE(floorl)
OF_ONE(ceill)
OF_ONE(truncl)
OF_ONE(roundl)
OF_ONE(rintl)
OF_ONE(fabsl)

long double serve_powl(const long double *buffer) {
    return powl(argument(buffer, 0), argument(buffer, 1));
}

long double serve_fmodl(const long double *buffer) {
    return fmodl(argument(buffer, 0), argument(buffer, 1));
}

long double serve_ldexpl(int exponent, const long double *buffer) {
    return ldexpl(argument(buffer, 0), exponent);
}

long double serve_frexpl(int *exponent, const long double *buffer) {
    return frexpl(argument(buffer, 0), exponent);
}
