// A module is opened, used, closed and opened again, like Lua's. Its slots start afresh each time.
// RUN: %same-as-plain --plugin=MODULE -rdynamic
// RUN: %same-as-plain --foreign-plugin=MODULE -rdynamic
#include "ordinary.h"
#include <dlfcn.h>

struct registration {
    const char *name;
    operation function;
};

void register_all(const struct registration *list);

#ifdef MODULE
static struct registration functions[] = {{"twice", twice}, {"square", square}, {NULL, NULL}};

void open_module(void) {
    register_all(functions);
    functions[0].function = negate;
    register_all(functions);
}
#else
struct registration registry[4];
int registered;

void register_all(const struct registration *list) {
    for (; list->name; list++)
        registry[registered++] = *list;
}

int main(void) {
    for (int round = 0; round < 3; round++) {
        void *module = dlopen("./libmodule.so", round % 2 ? RTLD_NOW | RTLD_GLOBAL : RTLD_LAZY);
        REQUIRE(module);
        registered = 0;
        ((void (*)(void))dlsym(module, "open_module"))();
        for (int i = 0; i < registered; i++)
            printf("%s %d\n", registry[i].name, registry[i].function(5));
        REQUIRE(dlclose(module) == 0);
        REQUIRE(!dlopen("./libmodule.so", RTLD_NOW | RTLD_NOLOAD));
    }
    return 0;
}
#endif
