// Callbacks and structs that hold them arrive through va_arg, from registers and from the stack.
// RUN: %same-as-plain
#include "ordinary.h"
#include <stdarg.h>

struct pair {
    operation first, second;
};

NOINLINE int run_list(const char *format, va_list arguments) {
    int total = 0;
    for (; *format; format++) {
        if (*format == 'f') {
            total += va_arg(arguments, operation)(3);
        } else if (*format == 'p') {
            struct pair pair = va_arg(arguments, struct pair);
            total += pair.first(pair.second(3));
        } else if (*format == 'j') {
            struct job job = va_arg(arguments, struct job);
            total += run_job(&job);
        } else {
            *va_arg(arguments, operation *) = negate;
        }
    }
    return total;
}

NOINLINE void run_all(const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    printf("%d %d\n", run_list(format, arguments), run_list(format, again));
    va_end(again);
    va_end(arguments);
}

int main(void) {
    struct job job;
    init_job(&job, 1);
    struct pair pair = {twice, square};
    run_all("fpjppfjo", square, pair, job, pair, pair, negate, job, &job.run);
    run_all("j", job);
    return 0;
}
