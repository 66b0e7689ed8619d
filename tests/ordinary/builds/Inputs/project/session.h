#ifndef SESSION_H
#define SESSION_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct session {
    char name[16];
    void (*greet)(const struct session *);
};

void session_open(struct session *session);
void session_rename(struct session *session, const void *name, size_t size);
void session_greet(const struct session *session);

#ifdef __cplusplus
}
#endif

#endif
