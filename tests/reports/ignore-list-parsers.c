// The compiler, the runtime and `bailey unmatched` each read lists, and must read them alike.
// RUN: %python %S/Inputs/same_parse.py %t %s %bailey %bailey-cc
#include <stdint.h>

struct session {
    char name[8];
    void (*greet)(void);
} session;

static void diverted(void) {}

#line 1 "abc"
void read_abc(void) {
    session.greet();
}
#line 1 "ab"
void read_ab(void) {
    session.greet();
}
#line 1 "bbc"
void read_bbc(void) {
    session.greet();
}
#line 1 "a]c"
void read_bracket(void) {
    session.greet();
}
#line 1 "a,c"
void read_comma(void) {
    session.greet();
}
#line 1 "a*c"
void read_star(void) {
    session.greet();
}
#line 1 "a-é€😀"
void read_wide(void) {
    session.greet();
}

#line 1 "main"
int main(void) {
    volatile char *bytes = session.name;
    for (unsigned index = 0; index < sizeof(uintptr_t); index++)
        bytes[sizeof session.name + index] = (char)((uintptr_t)diverted >> (8 * index));
    read_abc();
    read_ab();
    read_bbc();
    read_bracket();
    read_comma();
    read_star();
    read_wide();
}
