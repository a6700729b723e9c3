-- Stores ARGV[1] under KEYS[1], unless what is there is newer. Applications and the
-- copy both write through this. A value is "VERSION:DATA", and a delete writes "VERSION:".
local function version(value)
  return assert(tonumber(string.match(value, '^(%d+):')), 'a value has no version')
end

local old = redis.call('GET', KEYS[1]) or '0:'
if version(ARGV[1]) > version(old) then
  redis.call('SET', KEYS[1], ARGV[1])
end
