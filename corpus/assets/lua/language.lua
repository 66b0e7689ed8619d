-- The parts of the language that lean on C function pointers, longjmp and the C stack.

local function show(label, ...) print(label, ...) end

-- C functions kept in tables, upvalues and keys all live in Lua's Value union.
local by_function = {[math.abs] = "abs", [string.rep] = "rep", [print] = "print"}
local stored = {}
for i = 1, 2000 do stored[i] = i % 2 == 0 and math.abs or math.floor end
table.move(stored, 1, 1000, 500)
local total = 0
for i, f in ipairs(stored) do total = total + f(-i / 2) end
show("stored functions", total, by_function[math.abs], by_function[string.rep])

-- Every error is a longjmp.
local function descend(depth)
    if depth == 0 then error({code = 7}) end
    return 1 + descend(depth - 1)
end
local caught = 0
for i = 1, 100000 do
    local ok, failure = pcall(descend, i % 20)
    if not ok then caught = caught + failure.code end
end
assert(caught == 700000)
show("nested handlers", xpcall(function() return select(2, pcall(error, "inner", 0)) .. nil end,
    function(message) return message:match("attempt to concatenate") end))

-- An error that crosses C frames with buffers of their own.
show("through gsub", pcall(string.gsub, "abc", ".", function(c) if c == "c" then error("at c", 0) end end))
show("through sort", pcall(table.sort, {3, 2, 1}, function() error("in compare", 0) end))

local function overflow_c_stack() return (string.gsub("x", ".", overflow_c_stack)) end
local function overflow_lua_stack() return 1 + overflow_lua_stack() end
for _, f in ipairs({overflow_c_stack, overflow_lua_stack}) do
    show("overflow", select(2, pcall(f)):match("C? ?stack overflow"))
end

-- Yielding across pcall stores a continuation in the call frame's union.
local producer = coroutine.wrap(function()
    for i = 1, 1000 do
        pcall(function()
            coroutine.yield(i)
            error("discarded")
        end)
    end
end)
total = 0
for _ = 1, 1000 do total = total + producer() end
assert(total == 500500)

local closed = {}
local function resource(name)
    return setmetatable({}, {__close = function() closed[#closed + 1] = name end})
end
local suspended = coroutine.create(function()
    local _ <close> = resource("outer")
    local _ <close> = resource("inner")
    coroutine.yield()
end)
coroutine.resume(suspended)
show("closing", coroutine.close(suspended), table.concat(closed, " "))

local Money = {__index = rawlen}
Money.__add = function(a, b) return setmetatable({cents = a.cents + b.cents}, Money) end
Money.__lt = function(a, b) return a.cents < b.cents end
Money.__call = function(self, times) return self.cents * times end
Money.__tostring = function(self) return ("$%.2f"):format(self.cents / 100) end
local coin = setmetatable({cents = 25}, Money)
show("metamethods", coin + coin, coin < coin + coin, coin(3), coin.missing)

for _, mode in ipairs({"generational", "incremental"}) do
    collectgarbage(mode)
    local finalised, weak = 0, setmetatable({}, {__mode = "v"})
    for i = 1, 5000 do weak[i] = setmetatable({}, {__gc = function() finalised = finalised + 1 end}) end
    collectgarbage()
    collectgarbage()
    show(mode, finalised, next(weak))
end

-- The hook is a volatile function pointer.
local events = {}
debug.sethook(function(event) events[event] = (events[event] or 0) + 1 end, "crl", 50)
for i = 1, 500 do total = math.max(total, i) end
debug.sethook()
show("hooks", events.call, events["return"], events.line, events.count)
