#include "fault.h"

int main(void) {
    struct session session = {"a", intended};
    greet(&session);
    overflow(&session);
    greet(&session);
}
