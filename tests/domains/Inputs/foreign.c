// Always built without Bailey.
#include <stdlib.h>
#include <string.h>

void foreign_store(char *place, char value) {
    *place = value;
}

char *foreign_duplicate(const char *text) {
    return strcpy(malloc(strlen(text) + 1), text);
}

long foreign_apply(long (*function)(long), long argument) {
    return function(argument) + 1;
}
