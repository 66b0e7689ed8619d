/* The functions of <math.h> that can fail. Their versions differ in the result of a failure, such as a NaN's sign. */
#include <stdbool.h>

#include "private/libc/versions.h"

#define NEWEST(type, name, arguments, ...)                                                                             \
    LOOKED_UP(type, name, (__VA_ARGS__), dlsym(RTLD_DEFAULT, #name))                                                   \
    type serve_##name(bool is_private, __VA_ARGS__) {                                                                  \
        (void)is_private;                                                                                              \
        return found_##name arguments;                                                                                 \
    }
#define OF_ONE(name) NEWEST(double, name, (x), double x) NEWEST(float, name##f, (x), float x)
#define OF_TWO(name) NEWEST(double, name, (x, y), double x, double y) NEWEST(float, name##f, (x, y), float x, float y)

/* clang-format off */
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan)
OF_ONE(sinh) OF_ONE(cosh) OF_ONE(tanh) OF_ONE(asinh) OF_ONE(acosh) OF_ONE(atanh)
OF_ONE(exp) OF_ONE(exp2) OF_ONE(exp10) OF_ONE(expm1) OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(log1p) OF_ONE(logb)
OF_ONE(sqrt) OF_ONE(cbrt) OF_ONE(erf) OF_ONE(erfc) OF_ONE(tgamma) OF_ONE(lgamma)
OF_TWO(pow) OF_TWO(atan2) OF_TWO(fmod) OF_TWO(remainder) OF_TWO(hypot) OF_TWO(fmin) OF_TWO(fmax) OF_TWO(fdim)
OF_TWO(copysign) OF_TWO(nextafter)
