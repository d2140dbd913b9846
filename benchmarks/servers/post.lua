-- For wrk. Arguments: a file with one body a line, the API key, and milliseconds between requests.
local requests, last = {}, 0

function init(args)
  local headers = { ["Content-Type"] = "application/json", Authorization = "Bearer " .. args[2] }
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, headers, body))
  end
  local pause = tonumber(args[3])
  if pause > 0 then
    function delay() return math.random(0, 2 * pause) end
  end
end

function request()
  last = last % #requests + 1
  return requests[last]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.status + errors.connect + errors.read + errors.write + errors.timeout
  print(summary.requests, failed, summary.duration, latency:percentile(50), latency:percentile(99))
end
