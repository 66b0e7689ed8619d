// Parses a large feed in chunks, with and without namespaces, then many small documents with a parser each.
#include "inputs.h"

#include <expat.h>
#include <string.h>

enum { CHUNK = 8192 };

struct tally {
    size_t elements, attribute_bytes, text_bytes, comments, depth, deepest;
};

static void on_start(void *context, const char *name, const char **attributes) {
    struct tally *tally = context;
    tally->elements += *name != '\0';
    for (; *attributes; attributes += 2)
        tally->attribute_bytes += strlen(attributes[1]);
    if (++tally->depth > tally->deepest)
        tally->deepest = tally->depth;
}

static void on_end(void *context, const char *name) {
    (void)name;
    ((struct tally *)context)->depth--;
}

static void on_text(void *context, const char *text, int length) {
    (void)text;
    ((struct tally *)context)->text_bytes += (size_t)length;
}

static void on_comment(void *context, const char *text) {
    (void)text;
    ((struct tally *)context)->comments++;
}

static void parse(XML_Parser parser, const char *text, size_t size, struct tally *tally) {
    require(parser != NULL, "creating a parser");
    XML_SetUserData(parser, tally);
    XML_SetElementHandler(parser, on_start, on_end);
    XML_SetCharacterDataHandler(parser, on_text);
    XML_SetCommentHandler(parser, on_comment);
    for (size_t done = 0; done < size; done += CHUNK) {
        int last = size - done <= CHUNK;
        require(XML_Parse(parser, text + done, last ? (int)(size - done) : CHUNK, last) == XML_STATUS_OK, "XML_Parse");
    }
    XML_ParserFree(parser);
}

static void parse_feeds(int entries, int rounds) {
    size_t size = 0;
    char *feed = make_feed(entries, &size);
    struct tally tally = {0};
    for (int round = 0; round < rounds; round++)
        parse(round % 2 ? XML_ParserCreateNS(NULL, '|') : XML_ParserCreate(NULL), feed, size, &tally);
    printf("%zu elements, %zu attribute bytes, %zu text bytes, %zu comments, depth %zu\n", tally.elements,
           tally.attribute_bytes, tally.text_bytes, tally.comments, tally.deepest);
    free(feed);
}

int main(void) {
    parse_feeds(5000, 14);
    parse_feeds(3, 5000);
}
