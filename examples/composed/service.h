/* All that the untrusted front end may ask of the rest of the service. */
#ifndef SERVICE_H
#define SERVICE_H

#include <bailey/private.h>
#include <stdbool.h>
#include <stddef.h>

enum { PASSWORD_SIZE = 64, SIGNATURE_SIZE = 65 };

/* secrets.c */
BAILEY_TRUSTED bool load_secrets(const char *password_file);
BAILEY_TRUSTED void read_password(BAILEY_PRIVATE char *out, size_t size);
bool is_the_password(const char *attempt);
void sign_with_key(char signature[SIGNATURE_SIZE], const void *message, size_t size);

/* session.c */
BAILEY_TRUSTED void set_name(const char *name);
BAILEY_TRUSTED void log_in(BAILEY_PRIVATE const char *password);
BAILEY_TRUSTED void greet(void);
BAILEY_TRUSTED void sign_order(const char *text);

/* orders.c */
struct order {
    char item[16];
    long count;
};
enum parse_result { ORDER_PARSED, ORDER_MALFORMED, ORDER_ROLLED_BACK };
BAILEY_TRUSTED bool start_parser(void);
enum parse_result parse_order(struct order *order, const char *text);

#endif
