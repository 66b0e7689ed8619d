// Checking resumes when a library built without Bailey leaves a call by longjmp, as an interpreter's errors do.
// RUN: %plain -O2 -DLIBRARY -D_FORTIFY_SOURCE=2 -fPIC -c %s -o %t.o
// RUN: %plain -shared %t.o -o %t.so
// RUN: %scenarios %t.o
// RUN: %bailey-cc -w -I%support %s %t.so -o %t && %t hardened
// RUN: %bailey-cc -w -I%support -static %s %t.o -o %t && %t hardened
void protected_call(void (*function)(void));
void raise_error(void);

#ifdef LIBRARY
#include <setjmp.h>

static jmp_buf on_error;

void protected_call(void (*function)(void)) {
    if (!setjmp(on_error))
        function();
}

void raise_error(void) {
    longjmp(on_error, 1);
}
#else
#include "../Inputs/scenarios.h"

static struct {
    char name[16];
    BAILEY_CHECKED int level;
} session;

NOINLINE static void set_and_fail(int *level) {
    *level = 5;
    raise_error();
}

static void log_in(void) {
    set_and_fail(&session.level);
}

SCENARIO(the_library_sets_and_jumps) {
    protected_call(log_in);
    REQUIRE(session.level == 5);
    FAULT(overflow(session.name));
    return session.level == 1;
}
#endif
