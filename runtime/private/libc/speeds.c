/* A terminal's speeds, as codes and as numbers. compiler/frontend/private/Speeds.h decides which a program uses. */
#include <termios.h>

#include "private/libc/serve.h"
#include "private/libc/versions.h"

#define SPEED(type, name, arguments, ...)                                                                              \
    LOOKED_UP(type, name, (__VA_ARGS__), dlvsym(RTLD_DEFAULT, #name, "GLIBC_2.2.5"))                                   \
    LOOKED_UP(type, numeric_##name, (__VA_ARGS__), dlvsym(RTLD_DEFAULT, #name, "GLIBC_2.42"))                          \
    type serve_##name(__VA_ARGS__) {                                                                                   \
        return found_##name arguments;                                                                                 \
    }                                                                                                                  \
    type serve___numeric_##name(__VA_ARGS__) {                                                                         \
        if (!found_numeric_##name)                                                                                     \
            refuse("needs glibc 2.42 or later, as the program was built for,");                                        \
        return found_numeric_##name arguments;                                                                         \
    }
SPEED(speed_t, cfgetispeed, (terminal), const struct termios *terminal)
SPEED(speed_t, cfgetospeed, (terminal), const struct termios *terminal)
SPEED(int, cfsetispeed, (terminal, speed), struct termios *terminal, speed_t speed)
SPEED(int, cfsetospeed, (terminal, speed), struct termios *terminal, speed_t speed)
