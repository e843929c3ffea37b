/**
 * Makes one `Change` in a single step, and keeps count of what its owner holds.
 *
 * The keys are the value's, then for an owner a hash of their values' sizes and a sorted set of their expiries.
 * The arguments are the value, its time to live, the owner's share, and the value that must still be there, if any.
 * An empty string stands for no value. It answers 1 if it wrote, 0 if the value had changed, and -1 if the share is full.
 */
export const WRITE_SCRIPT = `
local key, sizes, expiries = KEYS[1], KEYS[2], KEYS[3]
local value, ttl, share, expected = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
if expected and (redis.call('GET', key) or '') ~= expected then return 0 end
if sizes then
  local function held(name) return tonumber(redis.call('HGET', sizes, name) or 0) end
  local function forget(name)
    if held(name) > 0 then redis.call('HINCRBY', sizes, '', -held(name)) end
    redis.call('HDEL', sizes, name)
    redis.call('ZREM', expiries, name)
  end
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  for _, name in ipairs(redis.call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', 0, 1000)) do forget(name) end
  local size = value == '' and 0 or 3 * #key + #value + 256
  if size > held(key) and held('') > 0 and held('') - held(key) + size > share then return -1 end
  forget(key)
  if size > 0 then
    redis.call('HSET', sizes, key, size)
    redis.call('HINCRBY', sizes, '', size)
    redis.call('ZADD', expiries, now + ttl, key)
    for _, name in ipairs({ sizes, expiries }) do
      if redis.call('PTTL', name) < tonumber(ttl) then redis.call('PEXPIRE', name, ttl) end
    end
  end
end
if value == '' then redis.call('DEL', key) else redis.call('SET', key, value, 'PX', ttl) end
return 1`;
