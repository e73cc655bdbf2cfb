local function pool()
  local annotations = record(metadata.annotations)
  local state = text(annotations["gitops.jumpstarter.dev/state"])
  local cause = text(annotations["gitops.jumpstarter.dev/cause"])
  local alarm = text(annotations["gitops.jumpstarter.dev/alarm"])
  local reported = text(status.exporterStatus)

  if state == "Failed" then
    return health("Degraded", state, cause)
  elseif alarm ~= "" then
    return health("Degraded", state, alarm)
  elseif reported == "BeforeLeaseHookFailed" or reported == "AfterLeaseHookFailed" then
    return health("Degraded", reported, text(status.statusMessage))
  elseif state == "Waiting" then
    return health("Progressing", state, cause)
  elseif state ~= "" then
    -- Every other state is a part of a replica's life, or was asked for.
    return health("Healthy", state, cause)
  end
  -- Offline is no fault: a replica on standby has no pod.
  local summary = condition("Online", "True") and "Online" or "Offline"
  return health("Healthy", summary, "the jumpset watcher has not reported on it")
end

-- Argo CD has no check for Exporters, and a script cannot decline to answer: a
-- sync wave would wait for ever on an empty status. Healthy has the effect of
-- no check, on waves and on the Application.
local function stock()
  return health("Healthy", "")
end
