/* The parts of the labelled libc that must be set up before any untrusted code runs. */
#pragma once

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
/* The list that untrusted code has put in `environ`, or NULL if it has left that alone. */
char **replaced_environment(void);
