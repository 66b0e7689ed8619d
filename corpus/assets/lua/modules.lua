-- C modules: function pointers that cross between the interpreter and libraries that it loads.

local vector = require("vector")
local sum = vector.new(0, 0)
for i = 1, 10000 do sum = sum + vector.new(i, -i) end
print(sum, vector.new(3, 4):length())
print(pcall(sum.length, "not a vector"))
sum = nil
collectgarbage()
collectgarbage()
assert(vector.live() == 0)

local callbacks = require("callbacks")
for _, name in ipairs({"abs", "square", "negate"}) do print(name, callbacks.operation(name)(-12)) end

local letters = coroutine.wrap(function() return callbacks.each({"a", "b", "c"}, coroutine.yield) end)
print(letters(), letters(), letters(), letters())
print(pcall(callbacks.each, {1}, function() error("from a callback", 0) end))

print(callbacks.sandbox("local t = {} for i = 1, 1000 do t[i] = tostring(i) end return #t"))
print(callbacks.sandbox("return #('x'):rep(1 << 24)"))
print(callbacks.sandbox("while true do end"))

-- Each sandbox opens the library again, and closes it when it ends.
for _ = 1, 3 do print(callbacks.sandbox("return require('vector').new(5, 12):length()")) end
