// A plain plugin hands its callbacks over in every usual way: its own tables, the heap, an argument, the host's struct.
// RUN: %same-as-plain --foreign-plugin=PLUGIN -rdynamic
#include "ordinary.h"
#include <dlfcn.h>

struct host {
    void (*add)(operation);
    struct job *current;
};

#ifdef PLUGIN
const struct job constant = {"", twice, 1};
struct job writable = {"", square, 2};

struct job *create(void) {
    struct job *job = malloc(sizeof *job);
    *job = (struct job){"", negate, 3};
    return job;
}

void fill(struct job *job) {
    job->run = square;
}

void start(struct host *host) {
    host->add(negate);
    host->current->run = twice;
    writable.run = negate;
}
#else
operation added;

static void add(operation function) {
    added = function;
}

int main(void) {
    void *plugin = dlopen("./libplugin.so", RTLD_NOW);
    REQUIRE(plugin);
    printf("constant %d\n", run_job(dlsym(plugin, "constant")));
    printf("writable %d\n", run_job(dlsym(plugin, "writable")));
    struct job *created = ((struct job * (*)(void)) dlsym(plugin, "create"))();
    printf("heap %d\n", run_job(created));

    struct job own = {"", negate, 7};
    ((void (*)(struct job *))dlsym(plugin, "fill"))(&own);
    printf("filled %d\n", run_job(&own));

    own.run = negate;
    ((void (*)(struct host *))dlsym(plugin, "start"))(&(struct host){add, &own});
    printf("added %d\n", added(4));
    printf("rewritten %d\n", run_job(dlsym(plugin, "writable")));
    printf("reached through a pointer %d\n", run_job(&own));
    return 0;
}
#endif
