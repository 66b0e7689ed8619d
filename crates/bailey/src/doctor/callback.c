/* bailey doctor builds this as C and as C++. Given an argument, it overwrites a callback with plain data. */
#include <stdint.h>
#include <stdio.h>
#ifdef __cplusplus
#include <new> /* The C++ library's headers are a package of their own. */
#endif

static void intended(void) {
    puts("intended");
}
static void diverted(void) {
    puts("diverted");
}

struct request {
    uintptr_t data[1];
    void (*reply)(void);
} request;

int main(int argc, char **argv) {
    (void)argv;
    request.reply = intended;
    request.data[argc - 1] = (uintptr_t)diverted;
    request.reply();
    return 0;
}
