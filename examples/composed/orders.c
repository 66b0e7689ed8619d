/* Orders are parsed in a domain, so a bug in the parser costs one request. */
#include <bailey/domain.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "service.h"

struct job {
    const char *text;
    struct order order;
};

static bailey_domain *parser;

bool start_parser(void) {
    parser = bailey_domain_create(NULL);
    if (!parser)
        warn("cannot make a domain");
    return parser != NULL;
}

static long parse(void *argument) {
    struct job *job = argument;
    char *item;
    job->order.count = strtol(job->text, &item, 10);
    if (job->order.count <= 0 || *item++ != ' ')
        return ORDER_MALFORMED;
    if (strlen(item) >= sizeof job->order.item)
        return ORDER_MALFORMED;
    memcpy(job->order.item, item, strlen(item));
    return ORDER_PARSED;
}

/* The job is in the domain's own heap, which works on both mechanisms: under pkey a loan must be whole pages. */
enum parse_result parse_order(struct order *order, const char *text) {
    struct job *job = bailey_domain_alloc(parser, sizeof *job);
    if (!job)
        err(1, "bailey_domain_alloc");
    *job = (struct job){.text = text};
    long result;
    if (bailey_domain_call(parser, parse, job, &result) != BAILEY_OK)
        return ORDER_ROLLED_BACK;
    /* A parser that has gone wrong may have left anything there. */
    *order = job->order;
    order->item[sizeof order->item - 1] = '\0';
    bailey_domain_free(parser, job);
    return result == ORDER_PARSED ? ORDER_PARSED : ORDER_MALFORMED;
}
