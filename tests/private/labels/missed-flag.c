// A file with neither flag may include declarations of private data, and do nothing more with it.
// RUN: %bailey-cc -Werror -c %s -o %t.o
// RUN: for use in VARIABLE LOCAL FUNCTION NAME CALL FIELD CAST INLINE; do \
// RUN:     not %bailey-cc -D$use -c %s -o %t.o 2>&1 | FileCheck %s && \
// RUN:     %bailey-cc -D$use -E %s -o %t.i && not %bailey-cc -c %t.i -o %t.o 2>&1 | FileCheck %s && \
// RUN:     %bailey-cc -D$use -fbailey-private -fbailey-trusted -c %s -o %t.o && \
// RUN:     %plain -D$use -c %s -o %t.o || exit 1; \
// RUN: done
// CHECK: error: this file handles private data{{.*}}-fbailey-private{{.*}}-fbailey-trusted
#include <bailey/private.h>

extern BAILEY_PRIVATE char key[16];
BAILEY_TRUSTED void load(BAILEY_PRIVATE char *into);

struct user {
    int id;
    BAILEY_PRIVATE char *password;
};

static inline int first_of_key(void) {
    return key[0];
}

#if defined(VARIABLE)
char key[16];
#elif defined(FUNCTION)
void load(char *into) {}
#endif

long id_of(struct user *user) {
#if defined(LOCAL)
    BAILEY_PRIVATE char copy[4] = "abc";
#elif defined(NAME)
    return key[1];
#elif defined(CALL)
    load(0);
#elif defined(FIELD)
    return *user->password;
#elif defined(CAST)
    return *(BAILEY_PRIVATE char *)user;
#elif defined(INLINE)
    return first_of_key();
#endif
    return user->id;
}
