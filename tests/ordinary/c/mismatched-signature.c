// Callbacks are called through a signature other than their own, as in nginx's filters and SQLite's destructors.
// RUN: %same-as-plain
#include "ordinary.h"

struct request {
    int length;
};

struct filter {
    long (*body)(void *request, void *chain);
    void (*cleanup)(void *);
};

static long count_bytes(struct request *request, const char *chain) {
    return request->length += strlen(chain);
}
static long ignore_chain(struct request *request) {
    return request->length;
}
static int close_request(struct request *request) {
    return printf("closed at %d\n", request->length);
}

NOINLINE void run_filter(struct filter *filter, struct request *request) {
    printf("%ld\n", filter->body(request, "hello"));
    filter->cleanup(request);
}

int main(void) {
    struct request request = {10};
    struct filter filter = {(long (*)(void *, void *))count_bytes, (void (*)(void *))close_request};
    run_filter(&filter, &request);
    filter.body = (long (*)(void *, void *))ignore_chain;
    run_filter(&filter, &request);
    return 0;
}
