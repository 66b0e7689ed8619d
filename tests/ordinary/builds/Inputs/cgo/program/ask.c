#include <pthread.h>

int triple(int value);

struct question {
    int (*volatile ask)(int);
    int value;
};

static void *answer(void *argument) {
    struct question *question = argument;
    question->value = question->ask(question->value);
    return NULL;
}

int ask_go(int value) {
    struct question question = {triple, triple(value)};
    pthread_t thread = 0;
    pthread_create(&thread, NULL, answer, &question);
    pthread_join(thread, NULL);
    answer(&question);
    return question.value;
}
