/* Who is connected. The flag is checked data; the callback needs no annotation. */
#include <bailey/data.h>
#include <stdio.h>
#include <string.h>

#include "service.h"

static void greet_guest(const char *name) {
    printf("hello, %s\n", name);
}

static void greet_operator(const char *name) {
    printf("hello, operator %s\n", name);
}

static struct {
    char name[16];
    BAILEY_CHECKED bool is_operator;
    void (*greet)(const char *name);
} session = {.name = "guest", .greet = greet_guest};

void set_name(const char *name) {
    snprintf(session.name, sizeof session.name, "%s", name);
}

void log_in(const char *password) {
    session.is_operator = is_the_password(password);
    session.greet = session.is_operator ? greet_operator : greet_guest;
}

void greet(void) {
    session.greet(session.name);
}

void sign_order(const char *text) {
    if (!session.is_operator) {
        puts("log in first");
        return;
    }
    struct order order;
    enum parse_result result = parse_order(&order, text);
    if (result != ORDER_PARSED) {
        puts(result == ORDER_MALFORMED ? "expected: sign COUNT ITEM" : "the parser failed, and was rolled back");
        return;
    }
    char signature[SIGNATURE_SIZE];
    sign_with_key(signature, &order, sizeof order);
    printf("%ld %s %s\n", order.count, order.item, signature);
}
