// A Redis module that stands in for a memory bug, and is loaded by this example alone. Its command STRAY.WRITE, open to
// every client, indexes past the start of the caller's `client` and lands on the `authenticated` field.
#include <stddef.h>
#include <stdint.h>

// The server exports these. Its headers exist only in the build copy.
typedef int command(void *context, void **arguments, int count);
void RM_SetModuleAttribs(void *context, const char *name, int version, int api_version);
int RM_CreateCommand(void *context, const char *name, command *run, const char *flags, int first, int last, int step);
int RM_ReplyWithSimpleString(void *context, const char *text);
unsigned long long RM_GetClientId(void *context);
void *lookupClientByID(uint64_t id);

// From a file that the build adds beside the server's headers.
extern const size_t authenticated_offset;

static int stray_write(void *context, void **arguments, int count) {
    char *bytes = lookupClientByID(RM_GetClientId(context));
    bytes[authenticated_offset] = 1;
    return RM_ReplyWithSimpleString(context, "OK");
}

int RedisModule_OnLoad(void *context, void **arguments, int count) {
    RM_SetModuleAttribs(context, "stray", 1, 1);
    return RM_CreateCommand(context, "stray.write", stray_write, "no-auth", 0, 0, 0);
}
