// A function pointer is packed into a message at an odd offset with memcpy, and unpacked into a typed slot.
// RUN: %same-as-plain
#include "ordinary.h"

NOINLINE void pack(unsigned char *message, operation function) {
    memcpy(message, &function, sizeof function);
}
NOINLINE void unpack(struct job *job, const unsigned char *message) {
    memcpy(&job->run, message, sizeof job->run);
}
NOINLINE int unpack_and_call(const unsigned char *message) {
    operation function;
    memcpy(&function, message, sizeof function);
    return function(9);
}

int main(void) {
    unsigned char message[32], forwarded[40];
    struct job job;
    init_job(&job, 2);
    for (int offset = 0; offset < 9; offset++) {
        pack(message + offset, nth_operation(offset));
        memcpy(forwarded + 3, message, sizeof message);
        unpack(&job, forwarded + 3 + offset);
        printf("%d %d\n", run_job(&job), unpack_and_call(message + offset));
    }
    return 0;
}
