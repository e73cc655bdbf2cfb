-- A jumpset health check, from `jumpset argocd config`.
--
-- An error here would stop the Application's syncs, so obj is read only
-- through these helpers, which accept a value of any type.

local function record(value)
  return type(value) == "table" and value or {}
end

local function text(value)
  return type(value) == "string" and value or ""
end

local function number(value)
  return type(value) == "number" and value or 0
end

local metadata = record(obj.metadata)
local status = record(obj.status)
local ours = record(metadata.labels)["gitops.jumpstarter.dev/set"] ~= nil

local conditions = {}
for _, entry in ipairs(record(status.conditions)) do
  entry = record(entry)
  conditions[text(entry.type)] = {
    status = text(entry.status),
    reason = text(entry.reason),
    message = text(entry.message),
    since = text(entry.lastHeartbeatTime),
  }
end

-- The condition of that type, if it has the wanted status.
local function condition(name, wanted)
  local found = conditions[name]
  if found and found.status == wanted then
    return found
  end
  return nil
end

-- A health whose message is the summary and the detail, where there is one.
local function health(code, summary, detail)
  if detail == nil or detail == "" then
    return { status = code, message = summary }
  elseif summary == "" then
    return { status = code, message = detail }
  end
  return { status = code, message = summary .. ": " .. detail }
end

local function degraded(cause)
  return health("Degraded", cause.reason, cause.message)
end
