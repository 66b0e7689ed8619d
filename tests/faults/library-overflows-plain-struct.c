// A hardened library overflows a struct that a plain program owns and passed in. Its next call through it is stopped.
// The library set the slot in an earlier call, so it has a record to compare with.
// RUN: %plain -O2 -DLIBRARY -shared -fPIC %s -o %t.so && %plain %s %t.so -o %t
// RUN: %t | FileCheck %s --check-prefix=PLAIN
// RUN: %bailey-cc -O0 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// RUN: %bailey-cc -O2 -DLIBRARY -shared -fPIC %s -o %t.so
// RUN: %aborts %t | FileCheck %s --implicit-check-not='{{^}}diverted'
// PLAIN: diverted
// CHECK: intended
// CHECK: bailey: function-pointer:
#include "Inputs/fault.h"

void open_session(struct session *session);
void serve(struct session *session);

#ifdef LIBRARY
void open_session(struct session *session) {
    session->greet = intended;
}

void serve(struct session *session) {
    greet(session);
    overflow(session);
    greet(session);
}
#else
int main(void) {
    struct session session = {"a"};
    open_session(&session);
    serve(&session);
}
#endif
