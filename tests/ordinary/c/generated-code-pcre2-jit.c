// PCRE2's JIT runs generated code, which calls the program's callout and its allocator.
// RUN: %same-as-plain -lpcre2-8
#include "ordinary.h"
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static void *allocate(size_t size, void *count) {
    ++*(int *)count;
    return malloc(size);
}

static void release(void *block, void *count) {
    --*(int *)count;
    free(block);
}

static int callout(pcre2_callout_block *block, void *shared) {
    struct job job = *(struct job *)shared;
    job.input = block->current_position;
    printf("callout %u: %d\n", block->callout_number, run_job(&job));
    return 0;
}

int main(void) {
    int error, live = 0;
    size_t offset;
    pcre2_code *pattern =
        pcre2_compile((PCRE2_SPTR) "(\\d+)(?C1)-(\\w+)(?C2)", PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
    REQUIRE(pattern && pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE) == 0);

    struct job job;
    init_job(&job, 1);
    pcre2_general_context *memory = pcre2_general_context_create(allocate, release, &live);
    pcre2_match_context *context = pcre2_match_context_create(memory);
    pcre2_set_callout(context, callout, &job);
    pcre2_match_data *match = pcre2_match_data_create(4, memory);
    printf("%d groups\n", pcre2_jit_match(pattern, (PCRE2_SPTR) "id 123-abc", 10, 0, 0, match, context));
    pcre2_match_data_free(match);
    printf("%d blocks live\n", live);
    return 0;
}
