/* Link this into a program that is built with -finstrument-functions, and the monitor counts its function calls. */
#include <bailey/monitor.h>

__attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *function, void *caller) {
    (void)function;
    (void)caller;
    bailey_send(BAILEY_CHANNEL_CALLS, 1);
}
