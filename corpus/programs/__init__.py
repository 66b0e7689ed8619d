"""One module a program."""

from corpus.programs import (
    expat,
    glib,
    leveldb,
    libgc,
    lua,
    memcached,
    nginx,
    ninja,
    postgresql,
    python,
    redis,
    ruby,
    sqlite,
    tinyxml2,
    zlib,
)

PROGRAMS = {
    module.PROGRAM.name: module.PROGRAM
    for module in (lua, sqlite, zlib, expat, memcached, nginx, redis, tinyxml2, ninja, leveldb)
}

LARGE = {module.PROGRAM.name: module.PROGRAM for module in (python, ruby, libgc, glib, postgresql)}
"""For the default build. Most scan or copy their own stacks, which the split stack does not allow."""

IN_PRIVATE_MODE = ("lua", "sqlite", "zlib")

QUICK = ("nginx", "lua", "expat", "tinyxml2", "zlib")
