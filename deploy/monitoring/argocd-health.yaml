# Health checks for Argo CD:
#   kubectl patch configmap argocd-cm --namespace argocd --patch-file argocd-health.yaml
data:
  resource.customizations.health.jenkins.io_Jenkins: &health |
    local status = obj.status or {}
    if status.observedGeneration ~= obj.metadata.generation then
      return {status = "Progressing", message = "waiting for the manager"}
    end
    local ready, stalled = {message = "waiting for the manager"}, nil
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "Ready" then
        ready = condition
      elseif condition.type == "Stalled" and condition.status == "True" then
        stalled = condition
      end
    end
    if stalled then
      return {status = "Degraded", message = stalled.message}
    elseif ready.status == "True" then
      return {status = "Healthy", message = ready.message}
    elseif ready.reason == "Suspended" then
      return {status = "Suspended", message = ready.message}
    end
    return {status = "Progressing", message = ready.message}
  resource.customizations.health.jenkins.io_AgentPool: *health
