// A typical Lua module: userdata with methods, operators and a finaliser.
#include <lauxlib.h>
#include <math.h>

static const char type_name[] = "vector";
static lua_Integer live_count;

struct vector {
    double x, y;
};

static int push_vector(lua_State *lua, double x, double y) {
    struct vector *vector = lua_newuserdatauv(lua, sizeof *vector, 0);
    *vector = (struct vector){x, y};
    luaL_setmetatable(lua, type_name);
    live_count++;
    return 1;
}

static int create(lua_State *lua) {
    return push_vector(lua, luaL_checknumber(lua, 1), luaL_checknumber(lua, 2));
}

static int add(lua_State *lua) {
    const struct vector *a = luaL_checkudata(lua, 1, type_name);
    const struct vector *b = luaL_checkudata(lua, 2, type_name);
    return push_vector(lua, a->x + b->x, a->y + b->y);
}

static int length(lua_State *lua) {
    const struct vector *vector = luaL_checkudata(lua, 1, type_name);
    lua_pushnumber(lua, hypot(vector->x, vector->y));
    return 1;
}

static int describe(lua_State *lua) {
    const struct vector *vector = luaL_checkudata(lua, 1, type_name);
    lua_pushfstring(lua, "(%f, %f)", vector->x, vector->y);
    return 1;
}

static int finalise(lua_State *lua) {
    luaL_checkudata(lua, 1, type_name);
    live_count--;
    return 0;
}

static int live(lua_State *lua) {
    lua_pushinteger(lua, live_count);
    return 1;
}

int luaopen_vector(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"__add", add}, {"__tostring", describe}, {"__gc", finalise}, {"length", length}, {NULL, NULL},
    };
    // On the stack, so that the interpreter reads function pointers from this module's frame.
    luaL_Reg functions[] = {{"new", create}, {"live", live}, {NULL, NULL}};

    luaL_newmetatable(lua, type_name);
    luaL_setfuncs(lua, methods, 0);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -2, "__index");
    luaL_newlib(lua, functions);
    return 1;
}
