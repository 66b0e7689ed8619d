-- A pass over each standard library.

print(("%5d|%-8s|%.3f|%q|%x|%a"):format(42, "left", math.pi, "a\nb", 255, 0.5))
print(("key = value; other = (nested (text))"):gsub("(%w+) = (%b())", "%2 = %1"))
print(("THE (quick) fox"):find("%f[%l]%a+"))
for word, number in ("one=1, two=2"):gmatch("(%a+)=(%d)") do print(word:upper():reverse(), tonumber(number)) end
print(string.unpack("<i4 z d s2", string.pack("<i4 z d s2", -5, "zero", 1.5, "counted")))
print(#("long "):rep(100000, ","), utf8.len("häßlich €"), utf8.char(72, 228, 8364), utf8.codepoint("€"))

local numbers = {}
math.randomseed(12345)
for i = 1, 5000 do numbers[i] = math.random(100000) end
table.sort(numbers, function(a, b) return a > b end)
for i = 2, #numbers do assert(numbers[i - 1] >= numbers[i]) end
table.insert(numbers, 1, table.remove(numbers))
print(table.concat(numbers, ",", 1, 5), table.unpack(numbers, 4998))
print(math.tointeger(2 ^ 53), math.maxinteger // -1, 7 % -3, math.fmod(7, -3), 1 << 62, math.ult(1, -1))

-- load and dump call a reader and a writer by pointer.
local pieces, index = {"local a, b = ... ", "return a ", "* b"}, 0
local multiply = assert(load(function()
    index = index + 1
    return pieces[index]
end))
print(multiply(6, 7), assert(load(string.dump(multiply, true), "dumped", "b"))(3, 4))
print(load("return 1 +", "=broken"))

-- Each stream holds the function that closes it, and the collector closes forgotten ones.
local name = os.tmpname()
local file = assert(io.open(name, "w"))
file:write("first line\n", 12, " ", 3.5, "\nlast line\n"):close()
for line in io.lines(name) do print(line) end
file = assert(io.open(name))
print(file:read("l", "n", "n"))
print(file:seek("end"), file:close(), io.type(file), (pcall(file.read, file)))
for _ = 1, 100 do assert(io.open(name)) end
collectgarbage()
print(os.remove(name))

local pipe = assert(io.popen("echo from a child | tr a-z A-Z"))
print(pipe:read("l"), pipe:close())
print(os.execute("exit 3"))
print(os.date("!%Y-%m-%d %H:%M:%S", 86400 * 365))

warn("@on")
io.stdout:flush()
warn("a warning ", "in two pieces")
print(debug.getinfo(print, "S").what, debug.traceback("trace", 1):match("^[^\n]*\n[^\n]*"))
