// libc calls the program's callbacks: searching, trees, cookie streams, once, key destructors and atexit.
// RUN: %same-as-plain
#include "ordinary.h"
#include <pthread.h>
#include <search.h>

static int by_input(const void *a, const void *b) {
    return ((const struct job *)a)->input - ((const struct job *)b)->input;
}

static void visit(const void *node, VISIT order, int depth) {
    if (order == postorder || order == leaf)
        printf("%d at depth %d\n", run_job(*(struct job *const *)node), depth);
}

static ssize_t write_cookie(void *job, const char *bytes, size_t size) {
    printf("%d %.*s\n", run_job(job), (int)size, bytes);
    return size;
}

static pthread_key_t key;
static void release(void *job) {
    printf("released %d\n", run_job(job));
}
static void create_key(void) {
    pthread_key_create(&key, release);
}
static void goodbye(void) {
    puts("goodbye");
}

static void *worker(void *job) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    pthread_setspecific(key, job);
    return NULL;
}

int main(void) {
    atexit(goodbye);
    struct job jobs[5], wanted = {.input = 6};
    void *tree = NULL;
    for (int i = 0; i < 5; i++) {
        init_job(&jobs[i], i);
        tsearch(&jobs[i], &tree, by_input);
    }
    twalk(tree, visit);
    printf("%d\n", run_job(bsearch(&wanted, jobs, 5, sizeof *jobs, by_input)));

    FILE *stream = fopencookie(&jobs[1], "w", (cookie_io_functions_t){.write = write_cookie});
    fputs("through a cookie", stream);
    fclose(stream);

    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, worker, &jobs[2]) == 0);
    return pthread_join(thread, NULL);
}
