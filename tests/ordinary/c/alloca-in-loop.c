// Blocks from alloca in a loop stay distinct until the function returns, and are all given back then.
// RUN: %same-as-plain
#include "ordinary.h"
#include <alloca.h>

struct node {
    struct node *next;
    struct job job;
};

NOINLINE long build_and_run(int count) {
    struct node *list = NULL;
    for (int i = 0; i < count; i++) {
        struct node *node = alloca(sizeof *node + i % 50);
        init_job(&node->job, i);
        node->next = list;
        list = node;
    }
    long total = strlen(strdupa("on the stack"));
    for (; list; list = list->next)
        total += run_job(&list->job);
    return total;
}

int main(void) {
    long total = build_and_run(20000);
    for (int i = 0; i < 5000; i++)
        total += build_and_run(100);
    printf("%ld\n", total);
    return 0;
}
