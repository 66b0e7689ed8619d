// A plain container keeps the program's callbacks, and moves them with code of its own.
// RUN: %same-as-plain --foreign-library=CONTAINER
#include "ordinary.h"

void push_object(const void *object, size_t size);
void push_function(operation function);
void *element(size_t offset);

#ifdef CONTAINER
static volatile char *bytes;
static size_t used;

void push_object(const void *object, size_t size) {
    bytes = bytes ? bytes : malloc(1000);
    for (size_t index = 0; index < size; index++)
        bytes[used++] = ((const char *)object)[index];
}
void push_function(operation function) {
    push_object(&function, sizeof function);
}
void *element(size_t offset) {
    return (void *)(bytes + offset);
}
#else
int main(void) {
    for (int i = 0; i < 2; i++) {
        struct job job;
        init_job(&job, i);
        push_object(&job, sizeof job);
    }
    push_function(negate);
    const operation *last = element(2 * sizeof(struct job));
    printf("%d %d %d\n", run_job(element(0)), run_job(element(sizeof(struct job))), (*last)(4));
    return 0;
}
#endif
