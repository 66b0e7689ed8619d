/* Runs memcached's tokeniser and its parser of meta flags in a domain. domain.patch includes this in proto_text.c.
 *
 * They read the request where it is, and write only to the domain's heap. What they leave there is checked before it is
 * used. If they fault or fail the check, the connection is closed. */
#include <bailey/domain.h>
#include <sysexits.h>

#define PARSER_HEAP (64 << 10)
#define PARSER_ERROR_SIZE 64

struct parser_output {
    struct _meta_flags flags;
    char key[KEY_MAX_LENGTH];
    char error[PARSER_ERROR_SIZE];
    token_t tokens[MAX_TOKENS];
};

static __thread bailey_domain *parser_domain;
static __thread struct parser_output *parser_output;

/* Each worker calls this as it starts, and again after a rollback has emptied the heap. */
void parser_domain_start(void);
void parser_domain_start(void) {
    bailey_domain_options options = {.size = sizeof options, .heap_limit = PARSER_HEAP};
    if (!parser_domain)
        parser_domain = bailey_domain_create(&options);
    parser_output = parser_domain ? bailey_domain_alloc(parser_domain, sizeof *parser_output) : NULL;
    if (!parser_output) {
        perror("Can't set up the parser's domain");
        exit(EX_OSERR);
    }
}

static void parser_failed(conn *c) {
    if (settings.verbose > 0)
        fprintf(stderr, "<%d the parser failed; closing\n", c->sfd);
    conn_set_state(c, conn_closing);
    bailey_domain_reset(parser_domain);
    parser_domain_start();
}

static long tokenize_inside(void *command) {
    return tokenize_command(command, parser_output->tokens, MAX_TOKENS);
}

/* Takes tokens that lie in order inside the command, and ends each with a zero. */
static bool accept_tokens(char *command, token_t *tokens, size_t count) {
    char *next = command, *end = command + strlen(command);
    if (count < 1 || count > MAX_TOKENS)
        return false;
    for (size_t i = 0; i < count - 1; i++) {
        token_t token = tokens[i] = parser_output->tokens[i];
        if (token.value < next || token.value >= end || token.length == 0 || token.length > (size_t)(end - token.value))
            return false;
        token.value[token.length] = '\0';
        next = token.value + token.length + 1;
    }
    char *rest = parser_output->tokens[count - 1].value;
    tokens[count - 1] = (token_t){rest, 0};
    return !rest || (count == MAX_TOKENS && rest >= next && rest < end);
}

/* Returns 0, which the tokeniser never does, if the connection is now closing. */
static size_t tokenize_in_domain(conn *c, char *command, token_t *tokens) {
    long count;
    if (bailey_domain_call(parser_domain, tokenize_inside, command, &count) == BAILEY_OK &&
        accept_tokens(command, tokens, count))
        return count;
    parser_failed(c);
    return 0;
}

static long preparse_inside(void *start) {
    char *error = "";
    int status = _meta_flag_preparse(parser_output->tokens, *(size_t *)start, &parser_output->flags, &error);
    safe_strcpy(parser_output->error, error, PARSER_ERROR_SIZE);
    return status;
}

/* The flags are numbers that a client may choose anyway. The key, which callers have found to be no longer than
 * KEY_MAX_LENGTH, may be decoded, and may only shrink. */
static int preparse_in_domain(conn *c, token_t *tokens, size_t start, struct _meta_flags *flags, char **error) {
    static __thread char message[PARSER_ERROR_SIZE];
    struct parser_output *output = parser_output;
    token_t *key = &tokens[KEY_TOKEN];
    long status;

    output->flags = *flags;
    memcpy(output->tokens, tokens, sizeof output->tokens);
    output->tokens[KEY_TOKEN].value = memcpy(output->key, key->value, key->length);
    if (bailey_domain_call(parser_domain, preparse_inside, &start, &status) != BAILEY_OK ||
        output->tokens[KEY_TOKEN].length > key->length) {
        parser_failed(c);
        return -1;
    }
    *flags = output->flags;
    key->length = output->tokens[KEY_TOKEN].length;
    memcpy(key->value, output->key, key->length);
    if (output->error[0])
        *error = memcpy(message, output->error, sizeof message - 1);
    return status ? -1 : 0;
}
