// Strings, numbers, sorting and snprintf work on private data.
// RUN: %alike -lm -Wno-bailey-private-branch
// RUN: %alike -lm -Wno-bailey-private-branch -O0
#include "Inputs/trusted.h"
#include "ordinary.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <unistd.h>

static BAILEY_PRIVATE char text[64] = "42.5 apples,pears";
static BAILEY_PRIVATE int numbers[] = {5, 3, 9, 1, 7};

static BAILEY_PRIVATE int compare(BAILEY_PRIVATE const void *a, BAILEY_PRIVATE const void *b) {
    return *(const int *)a - *(const int *)b;
}

static void ask_for_too_much(void) {
    static BAILEY_PRIVATE char bytes[257];
    errno = 0;
    show_number(getentropy(bytes, sizeof bytes));
    show_number(errno == EIO);
}

static void calculate(void) {
    char *end;
    show_number(floor(pow(strtod(text, &end), 2)) + sqrtf(numbers[2]));
    show_text(end);
}

static BAILEY_PRIVATE long parse(BAILEY_PRIVATE const char *digits) {
    return strtol(digits, NULL, 10);
}

int main(void) {
    ask_for_too_much();
    errno = 0;
    show_number(parse("99999999999999999999"));
    show_number(errno == ERANGE);
    show_number(strlen(text));
    show_number(strcmp(text, "5") < 0);
    show_text(strchr(text, 'a'));
    show_text(strstr(text, "plums"));

    calculate();

    char copy[96];
    strcat(strcpy(copy, "public, then "), text);
    for (size_t index = 0; index < 20; index++)
        copy[index] = (char)toupper(copy[index]);
    show_text(copy);
    show_number(!!isdigit(text[0]));

    snprintf(copy, sizeof copy, "<%s> %d %s", text, 7, "public");
    show_text(copy);
    char *duplicate = strdup(text);
    char *saved;
    show_text(strtok_r(duplicate, " ,", &saved));
    show_text(strtok_r(NULL, " ,", &saved));
    free(duplicate);

    qsort(numbers, COUNT(numbers), sizeof *numbers, compare);
    for (size_t index = 0; index < COUNT(numbers); index++)
        show_number(numbers[index]);
    return 0;
}
