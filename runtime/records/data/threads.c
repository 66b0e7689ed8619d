/* Checked data whose address is a new thread's argument is entrusted to that thread until it ends. */
#include <pthread.h>
#include <stdlib.h>

#include "base/fatal.h"
#include "records/data/checks.h"

struct loan {
    void *(*run)(void *);
    void *argument;
    struct data data;
};

EXPORT struct loan *__bailey_data_lend(void *(*run)(void *), void *argument, uintptr_t start, size_t size,
                                       const char *site) {
    hidden_enter();
    struct loan *loan = malloc(sizeof *loan);
    if (!loan)
        fatal("cannot lend checked data to a new thread: out of memory");
    *loan = (struct loan){run, argument, {start, size, ALL_BITS}};
    check_objects((struct objects){start, size, NULL}, true, site);
    data_entrust(loan->data);
    return loan;
}

static void end_loan(void *loan) {
    struct data data = ((struct loan *)loan)->data;
    if (data.size && data_state(data.start) >= DATA_ENTRUSTED)
        data_take_back(data);
    free(loan);
}

/* With pthread_create's result. */
EXPORT void __bailey_data_lent(struct loan *loan, int error) {
    if (error)
        end_loan(loan);
}

EXPORT void *__bailey_data_run_thread(struct loan *loan) {
    void *result = NULL;
    pthread_cleanup_push(end_loan, loan);
    result = loan->run(loan->argument);
    pthread_cleanup_pop(true);
    return result;
}
