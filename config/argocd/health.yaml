# Argo CD's health checks for capaz's kinds, as a patch:
#
#   kubectl --namespace argocd patch configmap argocd-cm --patch-file health.yaml
#
# It has no apiVersion, so that `kubectl apply` refuses it. Applying it would remove Argo CD's other settings.
# Each kind has a key, since only the key resource.customizations takes wildcards, and that one may be in use.
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureCluster: &ready |
    -- Argo CD does not open Lua's string library for this script.
    local annotations = obj.metadata.annotations or {}
    local status = obj.status or {}
    local deleted = obj.metadata.deletionTimestamp ~= nil

    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      conditions[condition.type] = condition
    end

    local function health(code, message)
      return {status = code, message = message}
    end

    local function describe(condition)
      if condition.reason and condition.message then
        return condition.reason .. ": " .. condition.message
      end
      return condition.reason or condition.message
    end

    -- An object with no Ready condition to go by may still have the fields that Cluster API reads.
    local function provisionedOr(waiting)
      if deleted then
        return health("Progressing", "Deleting")
      elseif status.ready or (status.initialization or {}).provisioned then
        return health("Healthy", "Provisioned")
      end
      return health("Progressing", waiting)
    end

    -- capaz does not keep up the conditions of a cluster that another program manages.
    local clusterKinds = {AzureCluster = true, AzureManagedCluster = true, AzureASOManagedCluster = true}
    if clusterKinds[obj.kind] and annotations["cluster.x-k8s.io/managed-by"] then
      return provisionedOr("Waiting for the program that manages this cluster to set status.ready")
    end

    local ready = conditions.Ready
    if (conditions.Paused or {}).status == "True" then
      return health("Suspended", "The object or its Cluster is paused")
    elseif not ready then
      return provisionedOr("Waiting for capaz's first report")
    elseif ready.observedGeneration and ready.observedGeneration ~= obj.metadata.generation then
      return health("Progressing", "Waiting for capaz to see the latest change")
    elseif ready.status ~= "True" then
      -- The severity says whether someone must act, so no reason needs to be named here.
      local problem = ready.severity == "Warning" or ready.severity == "Error"
      return health(problem and "Degraded" or "Progressing", describe(ready))
    elseif deleted then
      return health("Progressing", "Deleting")
    elseif (conditions.SpecApplied or {}).status == "False" then
      -- The object works, and may differ from its spec for good, as one with a borrowed network can.
      return health("Healthy", describe(conditions.SpecApplied))
    end
    return health("Healthy", describe(ready))
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureClusterIdentity: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachine: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachinePool: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachinePoolMachine: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureManagedCluster: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureManagedControlPlane: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureManagedMachinePool: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedCluster: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedControlPlane: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureASOManagedMachinePool: *ready
  resource.customizations.health.infrastructure.cluster.x-k8s.io_AzureMachineTemplate: |
    -- A template's status only tells an autoscaler the size of a VM. It may stay empty, so no sync must wait for it.
    return {status = "Healthy"}
