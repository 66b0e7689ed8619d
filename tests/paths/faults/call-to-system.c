// A pointer is aimed at libc's system, which the program has no way to ask for. Its distance from puts comes from
// outside.
// RUN: %gcc -O2 %s -o %t
// RUN: %gcc -O2 -DIMPORTS %s -o %t.imports
// RUN: %t $(%t.imports) | FileCheck %s --check-prefix=PLAIN
// RUN: not %paths -- %t $(%t.imports) 2>&1 | FileCheck %s --implicit-check-not=diverted
// PLAIN: {{^}}diverted
// CHECK: bailey: path: call to a sensitive function of libc that no loaded file refers to
// CHECK: found system (libc.so.6+

// A program that takes its address may call it.
// RUN: %paths -- %t.imports $(%t.imports) | FileCheck %s --check-prefix=PLAIN
#include "paths.h"

static int (*volatile handler)(const char *) = puts;

int main(int count, char **arguments) {
#ifdef IMPORTS
    if (count == 1)
        return printf("%td\n", (char *)system - (char *)handler) < 0;
#endif
    handler = (int (*)(const char *))((char *)handler + atol(arguments[1]));
    return handler("echo diverted");
}
