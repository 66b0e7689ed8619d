// A function pointer travels as user data in a void *, as with SQLite's functions.
// RUN: %same-as-plain -lm
#include "ordinary.h"
#include <math.h>
#include <pthread.h>

struct definition {
    const char *name;
    void *user_data;
};

static double halve(double x) {
    return x / 2;
}

struct definition definitions[] = {{"halve", (void *)halve}, {"ceil", (void *)ceil}, {"exp", (void *)exp}};

NOINLINE double evaluate(const struct definition *definition, double x) {
    double (*function)(double) = (double (*)(double))definition->user_data;
    return function(x);
}

static void *swap_operation(void *argument) {
    return ((operation)argument)(3) == 6 ? (void *)square : NULL;
}

int main(void) {
    for (size_t i = 0; i < COUNT(definitions); i++)
        printf("%s %.3f\n", definitions[i].name, evaluate(&definitions[i], 2.5));
    pthread_t thread;
    void *result;
    REQUIRE(pthread_create(&thread, NULL, swap_operation, (void *)twice) == 0);
    REQUIRE(pthread_join(thread, &result) == 0);
    printf("%d\n", ((operation)result)(5));
    return 0;
}
