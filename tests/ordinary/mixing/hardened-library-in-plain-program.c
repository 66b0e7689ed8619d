// A plain program links a hardened library. Each side fills structs whose callbacks the other calls.
// RUN: %same-as-plain --foreign-main --library=LIBRARY
// RUN: %same-as-plain --foreign-main --library=LIBRARY -fno-pie -no-pie
#include "ordinary.h"

struct parser {
    operation on_value;
    void *(*allocate)(size_t);
};

void parser_init(struct parser *parser);
int parser_feed(struct parser *parser, int value);

#ifdef LIBRARY
void parser_init(struct parser *parser) {
    *parser = (struct parser){twice, malloc};
}

int parser_feed(struct parser *parser, int value) {
    struct job *job = parser->allocate(sizeof *job);
    *job = (struct job){"", parser->on_value, value};
    int result = job->run(job->input);
    free(job);
    return result;
}
#else
struct parser in_data = {negate, malloc};

int main(void) {
    printf("%d\n", parser_feed(&in_data, 5));

    struct parser never_initialised = {square, malloc};
    printf("%d\n", parser_feed(&never_initialised, 5));

    struct parser *heap = malloc(sizeof *heap);
    parser_init(heap);
    printf("%d %d\n", parser_feed(heap, 5), heap->on_value(6));
    heap->on_value = square;
    printf("%d\n", parser_feed(heap, 5));
    free(heap);
    return 0;
}
#endif
