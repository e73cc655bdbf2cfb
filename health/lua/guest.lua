-- The condition that says why a guest cannot run. KubeVirt puts these on the
-- instance and copies them to its VM.
local function obstacle()
  local sync = condition("Synchronized", "False")
  if sync and sync.reason ~= "BackendStorageNotReady" then
    return sync
  end
  local scheduled = condition("PodScheduled", "False")
  if scheduled and scheduled.reason == "Unschedulable" then
    return scheduled
  end
  local paused = condition("Paused", "True")
  if paused and paused.reason == "PausedIOError" then
    return paused
  end
  return nil
end
