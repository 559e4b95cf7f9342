-- Floating point, metatables, coroutines and string rewriting, in the dialect that Lua and Luau share.
local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
Vector.__add = function(a, b) return vector(a.x + b.x, a.y + b.y) end
Vector.__sub = function(a, b) return vector(a.x - b.x, a.y - b.y) end
Vector.__mul = function(a, k) return vector(a.x * k, a.y * k) end
function Vector:length() return math.sqrt(self.x ^ 2 + self.y ^ 2) end

local bodies = {}
for i = 1, 12 do table.insert(bodies, { at = vector(math.cos(i) * i, math.sin(i) * i), speed = vector(0, 0) }) end
for _ = 1, 1300 do
  for _, a in ipairs(bodies) do
    for _, b in ipairs(bodies) do
      local gap = b.at - a.at
      if a ~= b then a.speed = a.speed + gap * (0.01 / (gap:length() ^ 3 + 1)) end
    end
    a.at = a.at + a.speed
  end
end

local function count(...) return select("#", ...) end
local sum = math.floor(bodies[1].at:length() * 1000)
for word in coroutine.wrap(function()
  for i = 1, 90000 do coroutine.yield(("ab"):rep(i % 7) .. i .. "-" .. i / 8) end
end) do
  local changed = word:upper():gsub("(%d)(%d)", "%2%1"):reverse()
  sum = sum + count(changed:byte(1, -1)) + (changed:find("-", 1, true) or 0) + tonumber(word:match("%d+"))
end
print(sum)
