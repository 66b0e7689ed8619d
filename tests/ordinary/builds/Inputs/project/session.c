#include "session.h"

#include <stdio.h>
#include <string.h>

static void say_hello(const struct session *session) {
    printf("hello, %s\n", session->name);
}

void session_open(struct session *session) {
    session->greet = say_hello;
}

/* The planted bug: the size is not checked. */
void session_rename(struct session *session, const void *name, size_t size) {
    memcpy(session->name, name, size);
}

void session_greet(const struct session *session) {
    session->greet(session);
}
