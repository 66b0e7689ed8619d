// An error names the sink, and its notes lead there from the secret.
// RUN: not %bailey-cc -fbailey-private -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=note:
#include <bailey/private.h>
#include <string.h>

BAILEY_TRUSTED void read_password(BAILEY_PRIVATE char *out, size_t size);
void write_log(const char *text);

void log_in(void) {
    char password[16];
    char line[32];
    read_password(password, sizeof password);
    const char *rest = password + 1;
    memcpy(line, rest, 8);
    write_log(line);
}

// CHECK: chain.c:15:15: error: a pointer to private data is passed as argument 1 of 'write_log', which must point to
// CHECK: chain.c:6:56: note: parameter 'out' of 'read_password' points to private data
// CHECK: chain.c:12:19: note: 'password' is private, since its address is passed as argument 1 of 'read_password'
// CHECK: chain.c:13:24: note: a pointer to private data is used to initialise 'rest'
// CHECK: chain.c:14:18: note: a pointer to private data is passed as argument 2 of 'memcpy'
// CHECK: chain.c:14:12: note: private data is written by 'memcpy'
// CHECK: chain.c:7:28: note: parameter 'text' of 'write_log' points to public data
// CHECK: 1 error generated
