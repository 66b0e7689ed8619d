/* The parts of the labelled libc that must be set up before any untrusted code runs. */
#pragma once

#include "private/libc/serve.h"

void start_streams(void);
void start_character_classes(void);
void start_environment(void);
void start_options(void);
void start_time(void);
void start_sockets(void);
void start_threads(void);

/* A public copy of a list that ends with NULL, and of its items, in one block. A size of 0 means strings. */
char **public_list(char *const *items, size_t item_bytes);
char **public_environment(void);
/* Comes before each call in which libc reads the environment: untrusted code may have changed `environ` by itself. */
void follow_environment(void);
/* A checked copy of `first`, if there is one, and a public list, for the caller to free. It ends with NULL. */
char **checked_list(const char *first, more_arguments list);
