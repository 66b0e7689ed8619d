// A block with callbacks is resized by realloc itself: in place where there is room, to the size that was asked for,
// and with every byte kept, in a block that fills its pages too. It is the same once there are threads.
// RUN: %same-as-plain
// RUN: %same-as-plain -static
#include "ordinary.h"
#include <malloc.h>
#include <pthread.h>

struct buffer {
    operation run;
    char bytes[];
};

NOINLINE static void resize(size_t size, size_t new_size) {
    struct buffer *volatile buffer = malloc(size);
    buffer->run = square;
    size_t kept = (size < new_size ? size : new_size) - sizeof *buffer;
    memset(buffer->bytes, 'x', size - sizeof *buffer);
    uintptr_t old = (uintptr_t)buffer;
    buffer = realloc(buffer, new_size);
    REQUIRE(buffer->bytes[0] == 'x' && memcmp(buffer->bytes, buffer->bytes + 1, kept - 1) == 0);
    printf("%d %zu %d\n", buffer->run(3), malloc_usable_size(buffer), size < 100000 && (uintptr_t)buffer == old);
    REQUIRE(!realloc(buffer, PTRDIFF_MAX) && buffer->run(4) == 16);
    free(buffer);
}

/* Each thread's old blocks become the others' new ones. */
static void *churn(void *unused) {
    for (int round = 0; round < 20; round++) {
        struct job *jobs = NULL;
        for (int count = 0; count < 700; count++) {
            jobs = realloc(jobs, (count + 1) * sizeof *jobs);
            init_job(&jobs[count], count);
            run_job(&jobs[count / 2]);
        }
        free(jobs);
    }
    return unused;
}

static void resize_each_way(void) {
    resize(2000, 2100);
    resize(50000, 2000);
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
    for (size_t slack = 8; slack <= 32; slack += 8)
        resize((100 << 12) - slack, 200 << 12);
}

static void *idle(void *unused) {
    return unused;
}

int main(void) {
    puts("alone");
    resize_each_way();
    pthread_t threads[4];
    REQUIRE(pthread_create(threads, NULL, idle, NULL) == 0 && pthread_join(threads[0], NULL) == 0);
    resize_each_way();
    mallopt(M_ARENA_MAX, 1);
    for (size_t index = 0; index < COUNT(threads); index++)
        REQUIRE(pthread_create(&threads[index], NULL, churn, NULL) == 0);
    for (size_t index = 0; index < COUNT(threads); index++)
        pthread_join(threads[index], NULL);
}
