// Repeatable input for the workloads, in the common subset of C and C++.
#pragma once

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "workload: %s failed\n", what);
        exit(1);
    }
}

static inline uint32_t next_random(uint32_t bound) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % bound;
}

// Early words are commoner, as in prose.
static inline const char *next_word(void) {
    static const char *const words[] = {
        "the",     "of",     "and",   "to",      "in",     "castle",   "wall",  "gate",    "keep",   "tower",
        "ditch",   "stone",  "guard", "north",   "winter", "harvest",  "river", "bridge",  "market", "lantern",
        "mason",   "timber", "well",  "granary", "chapel", "drawbar",  "moat",  "rampart", "herald", "stable",
        "postern", "forge",  "motte", "turret",  "cellar", "barbican", "hall",  "orchard", "ledger", "steward",
    };
    return words[next_random(1 + next_random(sizeof words / sizeof *words))];
}

// An XML feed with namespaces, attributes, entities, comments and CDATA. The caller frees it.
static inline char *make_feed(int entries, size_t *size) {
    char *text = NULL;
    FILE *out = open_memstream(&text, size);
    require(out != NULL, "open_memstream");
    fputs("<?xml version='1.0' encoding='UTF-8'?>\n<feed xmlns='urn:feed' xmlns:shop='urn:shop'>\n", out);
    for (int entry = 0; entry < entries; entry++) {
        fprintf(out, " <entry id='%d' kind='%s'>\n", entry, next_word());
        fprintf(out, "  <title>%s &amp; caf\xc3\xa9 &#8364;</title>\n", next_word());
        fprintf(out, "  <shop:price shop:currency='EUR'>%u</shop:price>\n  <summary>", next_random(10000));
        for (uint32_t words = 5 + next_random(40); words; words--)
            fprintf(out, words % 12 ? "%s " : "<em>%s</em> ", next_word());
        fputs("</summary>\n", out);
        if (entry % 5 == 0)
            fputs("  <!-- imported --><code><![CDATA[if (a < b) c();]]></code>\n", out);
        fputs(" </entry>\n", out);
    }
    fputs("</feed>\n", out);
    require(fclose(out) == 0, "writing the feed");
    return text;
}
