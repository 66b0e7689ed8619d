// The annotations vanish without -fbailey-private, and are an error in C++, where Clang would drop them.
// RUN: %plain -std=c99 -pedantic -Wall -Werror -fsyntax-only %s
// RUN: %plain-cxx -x c++ -Wall -Werror -fsyntax-only %s
// RUN: %bailey-cc -Wall -Werror -c %s -o %t.o
// RUN: not %bailey-cxx -x c++ -c %s -o %t.o 2>&1 | FileCheck %s
// RUN: not %bailey-cxx -fbailey-private -x c++ -c %s -o %t.o 2>&1 | FileCheck %s
// CHECK: for C only
#include <bailey/private.h>

BAILEY_TRUSTED void read_password(BAILEY_PRIVATE char *out, BAILEY_PUBLIC int size);
