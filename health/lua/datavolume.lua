local phase = text(status.phase)

-- CDI retries for ever, so most failures never reach the phase Failed. They
-- show only as the reason of a condition.
local failures = {
  ClaimLost = true,
  CloneValidationFailed = true,
  CloneWithoutSource = true,
  CrashLoopBackOff = true,
  CreateContainerConfigError = true,
  ErrClaimNotValid = true,
  ErrExceededQuota = true,
  ErrImagePull = true,
  ErrIncompatiblePVC = true,
  Error = true,
  ImagePullBackOff = true,
  ImagePullFailed = true,
  OOMKilled = true,
}

-- A healthy import is unschedulable until its volume has been provisioned, and
-- a clone cannot be validated until its source has. CDI sets a condition's
-- heartbeat when its reason changes.
local function lasting(found)
  local os = require("os")
  return found.since ~= "" and found.since < os.date("!%Y-%m-%dT%H:%M:%SZ", os.time() - 600)
end

local function fails(found)
  local noSize = "source/target size info missing"
  if found.reason == "Unschedulable" or found.message == noSize then
    return lasting(found)
  end
  return failures[found.reason]
end

local function failure()
  for _, name in ipairs({ "Running", "Bound", "Ready" }) do
    local found = conditions[name]
    if found and found.status ~= "True" and fails(found) then
      return found
    end
  end
  return nil
end

local noProgress = { [""] = true, ["N/A"] = true, ["0.0%"] = true, ["0.00%"] = true }

local function pool()
  local cause, progress, restarts = failure(), text(status.progress), number(status.restartCount)
  if phase == "Succeeded" then
    return health("Healthy", phase)
  elseif cause then
    return degraded(cause)
  elseif phase == "Failed" or phase == "Unknown" then
    local ready = record(conditions.Ready).message or ""
    return health("Degraded", phase, ready ~= "" and ready or "the DataVolume's events say why")
  elseif restarts > 0 and noProgress[progress] then
    -- Each retry clears the Running condition's error for a moment.
    return health("Degraded", phase, "it has restarted without progress; check the source")
  elseif phase == "WaitForFirstConsumer" or phase == "PendingPopulation" then
    return health("Healthy", phase, "the disk is filled at the first power-on")
  elseif phase == "" then
    return health("Progressing", "CDI has not reported on the disk yet")
  end
  return health("Progressing", phase, noProgress[progress] and "" or progress)
end

local stockByPhase = { Succeeded = "Healthy", Paused = "Suspended", Failed = "Degraded", Unknown = "Degraded" }

-- What Argo CD answers without this check.
local function stock()
  local stopped = condition("Running", "False")
  if stopped and stopped.reason == "Error" and phase ~= "Succeeded" and phase ~= "Paused" then
    return health("Degraded", stopped.message)
  end
  return health(stockByPhase[phase] or "Progressing", phase ~= "" and phase or "No status available")
end
