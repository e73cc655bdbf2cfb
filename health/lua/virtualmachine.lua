local printed = text(status.printableStatus)

-- Whoever holds the lease boots, pauses and stops the VM. None of that is news
-- to the Application.
local normal = {
  Stopped = true,
  Starting = true,
  Running = true,
  Paused = true,
  Migrating = true,
  Stopping = true,
  WaitingForVolumeBinding = true,
}

-- What each error means, for when no condition says more.
local errors = {
  CrashLoopBackOff = "the guest keeps failing to start",
  DataVolumeError = "a disk could not be imported or cloned; its DataVolume says why",
  ErrImagePull = "a container disk cannot be pulled",
  ImagePullBackOff = "a container disk cannot be pulled",
  ErrorPvcNotFound = "a volume's PersistentVolumeClaim does not exist",
  ErrorUnschedulable = "no node can run the VM",
  Unknown = "KubeVirt cannot tell the VM's state; check its node",
}

local function pool()
  local bake = text(record(metadata.annotations)["gitops.jumpstarter.dev/bake-failure"])
  if bake ~= "" then
    return health("Degraded", "BakeFailed", bake)
  end
  -- Before printableStatus: a VM whose disk was refused reads Stopped.
  local cause = condition("Failure", "True") or condition("ManualRecoveryRequired", "True") or obstacle()
  if errors[printed] then
    return health("Degraded", printed, cause and cause.message ~= "" and cause.message or errors[printed])
  elseif cause then
    return degraded(cause)
  end
  -- A crash loop reads Starting during each new attempt.
  if printed == "Starting" and number(record(status.startFailure).consecutiveFailCount) > 0 then
    return health("Degraded", "CrashLoopBackOff", errors.CrashLoopBackOff)
  end
  if normal[printed] then
    local pending = condition("RestartRequired", "True")
    return health("Healthy", printed, pending and "a change applies at the next power-on")
  end
  return health("Progressing", printed ~= "" and printed or "KubeVirt has not reported on the VM yet")
end

-- What Argo CD answers without this check.
local function stock()
  if condition("Paused", "True") then
    return health("Suspended", "Paused")
  end
  local code, summary = "Suspended", "Stopped"
  if not conditions.Ready then
    code, summary = "Progressing", "No status available"
  elseif condition("Ready", "True") then
    code, summary = "Healthy", "Running"
  elseif status.created then
    code, summary = "Progressing", "Starting"
  end
  return health(code, printed ~= "" and printed or summary)
end
