local phase = text(status.phase)

local function pool()
  local cause = obstacle()
  if phase == "Succeeded" then
    return health("Healthy", phase, "the guest has shut down")
  elseif cause then
    return degraded(cause)
  elseif phase == "Failed" then
    local reason = text(status.reason)
    return health("Degraded", phase, reason ~= "" and reason or "the guest crashed or its pod was lost")
  elseif phase == "Unknown" then
    return health("Degraded", phase, "KubeVirt cannot tell the guest's state; check its node")
  elseif phase ~= "Running" then
    return health("Progressing", phase ~= "" and phase or "KubeVirt has not reported on the instance yet")
  elseif condition("Paused", "True") then
    return health("Healthy", "Paused")
  elseif condition("Ready", "False") then
    return health("Progressing", "Running, not ready", conditions.Ready.message)
  end
  return health("Healthy", phase)
end

local stockByPhase = {
  Pending = "Progressing",
  Scheduling = "Progressing",
  Scheduled = "Progressing",
  Succeeded = "Suspended",
  Failed = "Degraded",
  Unknown = "Unknown",
}

-- What Argo CD answers without this check.
local function stock()
  if stockByPhase[phase] then
    return health(stockByPhase[phase], phase)
  elseif condition("Paused", "True") then
    return health("Suspended", conditions.Paused.message)
  elseif condition("Ready", "True") then
    return health("Healthy", "Running")
  elseif conditions.Ready then
    return health("Degraded", conditions.Ready.message)
  end
  return health("Progressing", phase ~= "" and phase or "No status available")
end
