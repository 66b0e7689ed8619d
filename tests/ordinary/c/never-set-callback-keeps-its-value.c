// A callback that was never set holds what the memory's last owner left: a real function, or a return address. It goes
// through every kind of move unchanged, and the same function is then called by each of those routes.
// RUN: %same-as-plain
#include "ordinary.h"
#include <setjmp.h>
#include <stdarg.h>

struct options {
    operation hook;
    long has_hook;
};
struct large {
    operation hooks[12];
    jmp_buf resume;
};

static uintptr_t rubbish;
struct options global;

NOINLINE void *dirty_allocation(size_t size) {
    volatile unsigned char *bytes = malloc(size);
    for (size_t index = 0; index < size; index++)
        bytes[index] = (unsigned char)(rubbish >> (index % 8 * 8));
    return (void *)bytes;
}
NOINLINE int use(const struct options *options) {
    REQUIRE(memcmp(&options->hook, &rubbish, sizeof rubbish) == 0);
    return options->has_hook ? options->hook(3) : 0;
}
NOINLINE int by_argument(operation hook, long has_hook) {
    global = (struct options){hook, has_hook};
    return use(&global);
}
NOINLINE int by_value(struct options options) {
    return use(&options);
}
NOINLINE int by_variable_argument(long has_hook, ...) {
    va_list arguments;
    va_start(arguments, has_hook);
    int result = by_argument(va_arg(arguments, operation), has_hook);
    va_end(arguments);
    return result;
}
NOINLINE int in_large(struct large large, long has_hook) {
    REQUIRE(memcmp((char *)large.resume + 56, &rubbish, sizeof rubbish) == 0);
    return by_argument(large.hooks[11], has_hook);
}
NOINLINE int call_first(operation first, operation second) {
    global.hook = second;
    return first(2);
}
NOINLINE void ignore(operation hook) {
    (void)hook;
}
NOINLINE operation hook_of(const struct options *options) {
    return options->hook;
}
NOINLINE struct options copy_of(const struct options *options) {
    return *options;
}
NOINLINE uintptr_t return_address(void) {
    return (uintptr_t)__builtin_return_address(0);
}

NOINLINE void move(const struct options *options, const struct large *large) {
    struct options first, second;
    ignore(options->hook);
    REQUIRE(call_first(square, options->hook) == 4);
    hook_of(options);
    copy_of(options);
    second = first = *options;
    printf("%d %d %d %d %d %d %d\n", by_argument(options->hook, options->has_hook), by_value(*options),
           by_argument(hook_of(options), options->has_hook), by_value(copy_of(options)), use(&second),
           by_variable_argument(options->has_hook, copy_of(options).hook), in_large(*large, options->has_hook));
    REQUIRE((uintptr_t)options->hook == rubbish);
}

int main(void) {
    const uintptr_t each[] = {return_address(), 0xa5a5a5a5a5a5a5a5, (uintptr_t)square};
    struct options *options = NULL;
    struct large *large = NULL;
    for (size_t index = 0; index < COUNT(each); index++) {
        rubbish = each[index];
        options = dirty_allocation(sizeof *options);
        options->has_hook = 0;
        large = dirty_allocation(sizeof *large);
        move(options, large);
    }
    *options = (struct options){square, 1};
    large->hooks[11] = square;
    move(options, large);
    void *volatile as_data = (void *)square;
    printf("%d\n", ((operation)as_data)(4));
    return 0;
}
