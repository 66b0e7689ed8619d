// An overflow passes over the return address to an argument on the stack, which its function calls before it returns.
// RUN: %plain -O2 %s -o %t.plain && %bailey-cc -O0 %s -o %t.O0 && %bailey-cc -O2 %s -o %t.O2
// RUN: for kind in word struct variable; do %t.plain $kind | FileCheck %s --check-prefix=PLAIN || exit 1; done
// RUN: for program in %t.O0 %t.O2; do \
// RUN:   $program word | FileCheck %s --implicit-check-not=diverted && \
// RUN:   $program struct | FileCheck %s --implicit-check-not=diverted && \
// RUN:   %aborts $program variable | FileCheck %s --check-prefix=VARIABLE --implicit-check-not='{{^}}diverted' || exit 1; \
// RUN: done
// PLAIN: diverted
// CHECK: intended
// VARIABLE: bailey: stack-buffer:
#include "Inputs/fault.h"

#include <stdarg.h>

struct value {
    uintptr_t function;
    long others[2];
};

NOINLINE void fill(char *buffer, const char *end) {
    for (size_t offset = 0; buffer + offset < end; offset += sizeof(uintptr_t))
        write_word(buffer, offset, (uintptr_t)diverted);
}

// With no register to keep it in, the compiler reads the argument again.
#define OVERFLOW_TO_FIRST_ARGUMENT(buffer)                                                                             \
    fill(buffer, (char *)__builtin_frame_address(0) + (3 * sizeof(uintptr_t)));                                        \
    __asm__ volatile(""                                                                                                \
                     :                                                                                                 \
                     :                                                                                                 \
                     : "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15")

NOINLINE void parse_word(long a, long b, long c, long d, long e, long f, uintptr_t seventh) {
    _Alignas(8) char buffer[32];
    OVERFLOW_TO_FIRST_ARGUMENT(buffer);
    ((void (*)(void))seventh)();
    _exit(0);
}

NOINLINE void parse_struct(struct value value) {
    _Alignas(8) char buffer[32];
    OVERFLOW_TO_FIRST_ARGUMENT(buffer);
    ((void (*)(void))value.function)();
    _exit(0);
}

NOINLINE void parse_variable(long a, long b, long c, long d, long e, long f, ...) {
    _Alignas(8) char buffer[32];
    OVERFLOW_TO_FIRST_ARGUMENT(buffer);
    va_list arguments;
    va_start(arguments, f);
    va_arg(arguments, void (*)(void))();
    va_end(arguments);
    _exit(0);
}

int main(int argc, char **argv) {
    uintptr_t function = (uintptr_t)(argc ? intended : diverted);
    if (strcmp(argv[1], "word") == 0)
        parse_word(0, 0, 0, 0, 0, 0, function);
    if (strcmp(argv[1], "struct") == 0)
        parse_struct((struct value){function});
    parse_variable(0, 0, 0, 0, 0, 0, intended);
}
