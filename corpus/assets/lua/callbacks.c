// A Lua module that hands the interpreter each kind of callback: closures, continuations, an allocator and a hook.
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

enum { SANDBOX_BYTES = 1 << 20, SANDBOX_INSTRUCTIONS = 1000000 };

struct operation {
    long long (*apply)(long long);
};

static long long square(long long value) {
    return value * value;
}

static long long negate(long long value) {
    return -value;
}

static int apply_operation(lua_State *lua) {
    const struct operation *operation = lua_touserdata(lua, lua_upvalueindex(1));
    lua_pushinteger(lua, operation->apply(luaL_checkinteger(lua, 1)));
    return 1;
}

// The slot lives in memory that the interpreter allocates and frees.
static int make_operation(lua_State *lua) {
    static const char *const names[] = {"abs", "square", "negate", NULL};
    static const struct operation operations[] = {{llabs}, {square}, {negate}};
    int chosen = luaL_checkoption(lua, 1, NULL, names);
    struct operation *operation = lua_newuserdatauv(lua, sizeof *operation, 0);
    *operation = operations[chosen];
    lua_pushcclosure(lua, apply_operation, 1);
    return 1;
}

static int continue_each(lua_State *lua, int status, lua_KContext done) {
    (void)status;
    while (done < luaL_len(lua, 1)) {
        lua_pushvalue(lua, 2);
        lua_geti(lua, 1, ++done);
        lua_callk(lua, 1, 0, done, continue_each);
    }
    lua_pushinteger(lua, done);
    return 1;
}

static int each(lua_State *lua) {
    return continue_each(lua, LUA_OK, 0);
}

static void *allocate_within_budget(void *context, void *block, size_t old_size, size_t new_size) {
    size_t *used = context;
    size_t after = *used - (block ? old_size : 0) + new_size;
    if (after > SANDBOX_BYTES)
        return NULL;
    *used = after;
    if (new_size)
        return realloc(block, new_size);
    free(block);
    return NULL;
}

static void stop_script(lua_State *lua, lua_Debug *where) {
    (void)where;
    luaL_error(lua, "out of time");
}

static int sandbox(lua_State *lua) {
    const char *script = luaL_checkstring(lua, 1);
    size_t used = 0;
    lua_State *inner = lua_newstate(allocate_within_budget, &used);
    if (!inner)
        return luaL_error(lua, "cannot create a sandbox");
    luaL_openlibs(inner);
    lua_sethook(inner, stop_script, LUA_MASKCOUNT, SANDBOX_INSTRUCTIONS);
    lua_pushboolean(lua, !luaL_dostring(inner, script));
    lua_pushstring(lua, lua_tostring(inner, -1));
    lua_close(inner);
    return 2;
}

int luaopen_callbacks(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"operation", make_operation},
        {"each", each},
        {"sandbox", sandbox},
        {NULL, NULL},
    };
    luaL_newlib(lua, functions);
    return 1;
}
