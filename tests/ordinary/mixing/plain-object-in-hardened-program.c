// A prebuilt object, linked into the same file as hardened code, owns some slots and writes others.
// RUN: %same-as-plain --foreign-object=VENDOR
// RUN: %same-as-plain --foreign-object=VENDOR -static
#include "ordinary.h"

extern struct job vendor_job;
void vendor_fill(struct job *job);
operation vendor_choose(int n);

#ifdef VENDOR
struct job vendor_job = {"", square, 8};

void vendor_fill(struct job *job) {
    job->run = negate;
}
operation vendor_choose(int n) {
    return nth_operation(n);
}
#else
void *volatile as_data;

int main(void) {
    printf("%d\n", run_job(&vendor_job));
    struct job own;
    init_job(&own, 0);
    vendor_fill(&own);
    printf("%d\n", run_job(&own));
    own.run = vendor_choose(1);
    as_data = (void *)vendor_choose(0);
    printf("%d %d\n", run_job(&own), ((operation)as_data)(4));
    return 0;
}
#endif
