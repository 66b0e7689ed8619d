// BAILEY_RELEASE_TO lets the functions that it names, and no others, take private data. What they give is private.
// RUN: %expect-errors %s
#define _GNU_SOURCE
#include <bailey/private.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

BAILEY_PRIVATE char path[64];
BAILEY_PRIVATE int descriptor;
char text[64];
int shown;

void too_early(void) {
    unlink(path); // expected-error {{'unlink'}}
}

int own(int value);
BAILEY_RELEASE_TO(unlink, read, writev, fcntl, mmap, getaddrinfo, dprintf, pthread_create);
BAILEY_RELEASE_TO(strlen);  // expected-error {{'strlen' takes private data already}}
BAILEY_RELEASE_TO(own);     // expected-error {{cannot be released to 'own'}}
BAILEY_RELEASE_TO(vprintf); // expected-error {{cannot be released to 'vprintf'}}
BAILEY_RELEASE_TO(qsort_r); // expected-error {{cannot be released to 'qsort_r'}}
BAILEY_RELEASE_TO(7);       // expected-error {{takes the names of libc's functions}}

void *takes_private(BAILEY_PRIVATE void *argument);

void released(void) {
    descriptor = unlink(path);
    shown = unlink(text);
    shown = unlink(path); // expected-error {{assigned to 'shown'}}
    rmdir(path);          // expected-error {{'rmdir'}}
    read(0, path, 1);
    read(descriptor, text, 1);             // expected-error {{written by 'read' to public memory}}
    puts(mmap(0, 1, 0, 0, descriptor, 0)); // expected-error {{'puts'}}
    fcntl(descriptor, F_SETFL, descriptor);
    fcntl(descriptor, F_SETLK, path);       // expected-error {{argument 3 of 'fcntl'}}
    dprintf(descriptor, "%d %d", 1, 2);     // expected-error {{'dprintf'}}
    writev(1, &(struct iovec){path, 1}, 1); // expected-error {{must point to public data}}
    pthread_t thread;
    pthread_create(&thread, NULL, takes_private, NULL); // expected-error {{'pthread_create'}}
}

void results_inside(void) {
    BAILEY_PRIVATE struct addrinfo *found = NULL;
    getaddrinfo(path, NULL, NULL, &found); // expected-error {{argument 4 of 'getaddrinfo'}}
}
