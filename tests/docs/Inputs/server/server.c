// Greets each name on standard input. It has one correct habit that raises an alarm, and one real bug.
#include <limits.h>
#include <stdint.h>
#include <stdio.h>

struct session {
    void (*reply)(const char *name);
} session;

struct request {
    char name[16];
    void (*finish)(void);
} request;

static void greet(const char *name) {
    printf("hello %s\n", name);
}
static void finish(void) {
    puts("done");
}
static void diverted(void) {
    puts("diverted");
}

__attribute__((noinline)) static void put_word(void *place, uintptr_t word) {
    volatile unsigned char *bytes = place;
    for (size_t index = 0; index < sizeof word; index++)
        bytes[index] = (unsigned char)(word >> (index * CHAR_BIT));
}

// Correct, but the callback is filled as plain data.
static void restore_session(void) {
    put_word(&session, (uintptr_t)greet);
}

// The planted bug: a name that starts with '!' makes it write past the buffer.
static void overflow(void) {
    put_word(request.name + sizeof request.name, (uintptr_t)diverted);
}

__attribute__((noinline)) static void dispatch(void) {
    session.reply(request.name);
    fflush(stdout);
    request.finish();
    fflush(stdout);
}

int main(void) {
    restore_session();
    while (scanf("%15s", request.name) == 1) {
        request.finish = finish;
        if (request.name[0] == '!')
            overflow();
        dispatch();
    }
    return 0;
}
