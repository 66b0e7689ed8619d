/* The protocol, built with -fbailey-private: it handles the password, and no bug here can send it out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "service.h"

static char request[128];
static BAILEY_PRIVATE char password[PASSWORD_SIZE];

static void login(void) {
    read_password(password, sizeof password);
    password[strcspn(password, "\r\n")] = '\0';
    log_in(password);
    greet();
}

static void name(const char *text) {
    set_name(text);
    greet();
}

/* "echo SIZE TEXT" sends back the first SIZE bytes of TEXT. */
static void echo(const char *argument) {
    char *text;
    size_t size = strtoul(argument, &text, 10);
    text += strspn(text, " ");
    size = strnlen(text, size);
    fwrite(text, 1, size, stdout);
    putchar('\n');
}

static void answer(char *line) {
    char *argument = line + strcspn(line, " ");
    if (*argument)
        *argument++ = '\0';
    if (strcmp(line, "login") == 0)
        login();
    else if (strcmp(line, "name") == 0)
        name(argument);
    else if (strcmp(line, "echo") == 0)
        echo(argument);
    else if (strcmp(line, "sign") == 0)
        sign_order(argument);
    else
        puts("unknown command");
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: service PASSWORD_FILE\n", stderr);
        return 2;
    }
    /* A buffer would read the password ahead, into public memory. */
    setvbuf(stdin, NULL, _IONBF, 0);
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (!load_secrets(argv[1]) || !start_parser())
        return 1;
    while (fgets(request, sizeof request, stdin)) {
        request[strcspn(request, "\r\n")] = '\0';
        answer(request);
    }
    return 0;
}
