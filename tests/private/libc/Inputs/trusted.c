#include "trusted.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char marker[8] = {'M', 'A', 'R', 'K', 'E', 'R', '.', '.'};

void load_secret(char *out, size_t size) {
    for (size_t index = 0; index < size; index++)
        out[index] = index + 1 < size ? marker[index % sizeof marker] : 0;
}

void *disguise(const void *pointer) {
    return (void *)pointer;
}

void reveal(void *out, size_t room, const void *bytes, size_t size) {
    memcpy(out, bytes, size < room ? size : room);
}

void *trusted_marker(void) {
    static char copy[16];
    load_secret(copy, sizeof copy);
    return copy;
}

void litter(void) {
    enum { BYTES = 32768 };
    char frame[BYTES];
    load_secret(frame, BYTES);
    char *block = malloc(BYTES);
    load_secret(block, BYTES);
    free(block);
}

void set_handler_again(int signal_number) {
    signal(signal_number, signal(signal_number, SIG_IGN));
}

unsigned trusted_key(void) {
    pthread_key_t key;
    void *value;
    memcpy(&value, marker, sizeof value);
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, value);
    return key;
}

void show_text(const char *text) {
    puts(text ? text : "null");
}

void show_number(double number) {
    printf("%g\n", number);
}
