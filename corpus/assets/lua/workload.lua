-- A mix of what Lua programs do, in roughly equal shares. Name kernels as arguments to run only those.

local kernels = {}

function kernels.trees()
    local function grow(depth) return depth == 0 and {} or {grow(depth - 1), grow(depth - 1)} end
    local function count(tree) return tree[1] and 1 + count(tree[1]) + count(tree[2]) or 1 end
    local kept, total = grow(14), 0
    for _ = 1, 40 do total = total + count(grow(10)) end
    return total + count(kept)
end

function kernels.physics()
    local bodies = {}
    for i = 1, 8 do bodies[i] = {x = math.cos(i) * i, y = math.sin(i) * i, dx = 0, dy = 0} end
    for _ = 1, 3000 do
        for _, a in ipairs(bodies) do
            for _, b in ipairs(bodies) do
                local x, y = b.x - a.x, b.y - a.y
                local pull = 0.001 / (1 + math.sqrt(x * x + y * y))
                a.dx, a.dy = a.dx + x * pull, a.dy + y * pull
            end
            a.x, a.y = a.x + a.dx * 0.01, a.y + a.dy * 0.01
        end
    end
    return ("%.6f"):format(bodies[1].x)
end

function kernels.text()
    local lines, hits, bytes = {}, {}, 0
    for i = 1, 12000 do
        lines[i] = ('host%d - "GET /item/%d?q=%s" %d'):format(i % 97, i % 311, ("ab"):rep(i % 7), 200 + i % 3)
    end
    for line in table.concat(lines, "\n"):gmatch("[^\n]+") do
        local path, status = line:match('"%u+ ([^?]+)%S*" (%d+)')
        hits[path] = (hits[path] or 0) + tonumber(status)
        bytes = bytes + #line:gsub("%a+", string.upper)
    end
    return hits["/item/7"] + bytes
end

function kernels.sorting()
    local records = {}
    for i = 1, 15000 do records[i] = {id = i, score = i * 7919 % 10007} end
    table.sort(records, function(a, b) return a.score < b.score or a.score == b.score and a.id < b.id end)
    return records[5000].id
end

function kernels.objects()
    local Account = {}
    Account.__index = Account
    function Account:deposit(amount) self.balance = self.balance + amount end
    local Savings = setmetatable({}, Account)
    Savings.__index = Savings
    function Savings:rate() return function(amount) return amount + self.balance // 100 end end
    local total = 0
    for i = 1, 70000 do
        local account = setmetatable({balance = i}, Savings)
        account:deposit(account:rate()(5))
        total = total + account.balance
    end
    return total
end

function kernels.control()
    local function validate(value) return value % 10 == 0 and error("rejected") or value end
    local total = 0
    for value in coroutine.wrap(function() for i = 1, 120000 do coroutine.yield(i) end end) do
        if pcall(validate, value) then total = total + value end
    end
    return total
end

function kernels.serialising()
    local function encode(value)
        if type(value) ~= "table" then return ("%q"):format(value) end
        local parts = {}
        for key, item in pairs(value) do parts[#parts + 1] = "[" .. encode(key) .. "]=" .. encode(item) end
        return "{" .. table.concat(parts, ",") .. "}"
    end
    local data = {}
    for i = 1, 100 do data[i] = {name = "user" .. i, tags = {"a", "b", i}, active = i % 2 == 0} end
    for _ = 1, 30 do data = load("return " .. encode(data))() end
    return #encode(data)
end

function kernels.sieve()
    local composite, primes = {}, 0
    for i = 1, 500000 do composite[i] = false end
    for i = 2, #composite do
        if not composite[i] then
            primes = primes + 1
            for multiple = i * i, #composite, i do composite[multiple] = true end
        end
    end
    return primes
end

local names = {...}
if #names == 0 then
    for name in pairs(kernels) do names[#names + 1] = name end
    table.sort(names)
end
for _, name in ipairs(names) do print(name, kernels[name]()) end
