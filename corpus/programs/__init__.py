"""One module a program."""

from corpus.programs import expat, leveldb, lua, memcached, nginx, ninja, redis, sqlite, tinyxml2, zlib

PROGRAMS = {
    module.PROGRAM.name: module.PROGRAM
    for module in (lua, sqlite, zlib, expat, memcached, nginx, redis, tinyxml2, ninja, leveldb)
}

IN_PRIVATE_MODE = ("lua", "sqlite", "zlib")

QUICK = ("nginx", "lua", "expat", "tinyxml2", "zlib")
