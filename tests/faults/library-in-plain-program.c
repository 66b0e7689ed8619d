// A hardened library protects its own slots inside a program that is not hardened.
// RUN: %plain -O2 -DLIBRARY -shared -fPIC %s -o %t.so && %plain %s %t.so -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O2 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
void serve(void);

#ifdef LIBRARY
#include "Inputs/fault.h"

void serve(void) {
    struct session *session = malloc(sizeof *session);
    session->greet = intended;
    greet(session);
    overflow(session);
    greet(session);
}
#else
int main(void) {
    serve();
}
#endif
