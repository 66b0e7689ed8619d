// A list applies to libraries that are opened later. One that takes a closed one's place does not inherit its answers.
// RUN: %bailey-cc -O2 -shared -fPIC -DREADER=read_a %s -o %t.a.so
// RUN: %bailey-cc -O2 -shared -fPIC -DREADER=read_b %s -o %t.b.so
// RUN: %bailey-cc -O2 %s -o %t && %plain -O2 %s -o %t.foreign && echo fun:read_a > %t.list
// RUN: for host in %t %t.foreign; do \
// RUN:   BAILEY_OPTIONS=ignore=%t.list %aborts $host %t.a.so %t.b.so | FileCheck %s --check-prefix=CLOSED && \
// RUN:   BAILEY_OPTIONS=ignore=%t.list:on_violation=log $host %t.b.so %t.a.so 2>&1 \
// RUN:     | FileCheck %s --check-prefix=OPENED --implicit-check-not=bailey: || exit 1; \
// RUN: done
// CLOSED: diverted
// CLOSED-NEXT: bailey: function-pointer: overwritten before a call in read_b
// OPENED: bailey: function-pointer: overwritten before a call in read_b
// OPENED-COUNT-2: {{^}}diverted
#ifdef READER
#include "../faults/Inputs/fault.h"

static void READER(const struct session *session) {
    session->greet();
}

void run(void) {
    struct session session = {"a", intended};
    overflow(&session);
    READER(&session);
}
#else
#include <dlfcn.h>

int main(int argc, char **argv) {
    for (int index = 1; index < argc; index++) {
        void *library = dlopen(argv[index], RTLD_NOW);
        ((void (*)(void))dlsym(library, "run"))();
        dlclose(library);
    }
}
#endif
