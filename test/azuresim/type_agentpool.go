package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
)

// AgentPools are the node pools of a managed cluster.
const AgentPools Type = ManagedClusters + "/agentPools"

const (
	poolCount          = "properties.count"
	poolVersion        = "properties.orchestratorVersion"
	currentPoolVersion = "properties.currentOrchestratorVersion"
	poolSubnet         = "properties.vnetSubnetID"
	poolMode           = "properties.mode"
	poolAutoscaling    = "properties.enableAutoScaling"

	spotLabel = "kubernetes.azure.com/scalesetpriority"
	spotTaint = spotLabel + "=spot:NoSchedule"
)

// Provisioning states that only AKS has.
const (
	stateScaling   = "Scaling"
	stateUpgrading = "Upgrading"
)

func agentPoolType() *resourceType {
	return &resourceType{
		name: AgentPools, provider: containerService, protocol: aksProtocol,
		defaults: Resource{
			"properties.type":                      "VirtualMachineScaleSets",
			poolMode:                               "User",
			"properties.osType":                    "Linux",
			poolAutoscaling:                        false,
			"properties.osDiskType":                "Managed",
			"properties.kubeletDiskType":           "OS",
			"properties.scaleDownMode":             "Delete",
			"properties.powerState.code":           "Running",
			"properties.enableNodePublicIP":        false,
			"properties.enableFIPS":                false,
			"properties.securityProfile.sshAccess": "LocalUser", "properties.securityProfile.enableVTPM": false,
			"properties.securityProfile.enableSecureBoot": false,
		},
		generated: []string{currentPoolVersion, "properties.nodeImageVersion"},
		derived:   []string{"properties.eTag"},
		merge:     mergePool,
		complete:  completePool,
		check: func(w *write, r *resource, old Resource) *Error {
			return firstRefusal(checkPool(w, r, old), checkUpgradesOrScales(r, old))
		},
		carryOut: carryOutPool,
		render: func(_ *Simulator, _ *resource, doc Resource, _ view) {
			doc.Set("properties.eTag", doc["etag"])
			delete(doc, "etag")
		},
		checkDelete: func(s *Simulator, r *resource) *Error {
			if isSystemPool(r) && !slices.ContainsFunc(s.siblings(r), isSystemPool) {
				return lastSystemPool()
			}
			return nil
		},
		removed: func(s *Simulator, r *resource, by author) {
			if set := r.peer; set != nil && !set.gone {
				s.remove(set, by)
			}
		},
		etag: func(_ *Simulator, r *resource, v view) string { return aksETag(digest(r.doc, r.state)[:32], v) },
		missing: func(a address) *Error {
			cluster, _ := parseAddress(a.parent)
			err := aksError("NotFound",
				"Could not find the agentpool: %s in subscription: %s, resourceGroup: %s, resourceName: %s.",
				a.name, a.subscription, a.group, cluster.name)
			err.Status = http.StatusNotFound
			err.Subcode = "GetAgentPool_NotFound_HCPServerError"
			return err.withDetail("Unspecified", "rpc error: code = NotFound desc = Agent Pool not found")
		},
	}
}

func isSystemPool(pool *resource) bool {
	return pool.doc.is(poolMode, "System")
}

func isSpotPool(pool *resource) bool {
	return pool.doc.is("properties.scaleSetPriority", "Spot")
}

// mergePool keeps what a PUT leaves out. Tags, labels and lists are replaced whole.
func mergePool(_ *write, doc, old Resource) {
	if doc.At(poolAutoscaling) == false {
		old.Remove("properties.minCount")
		old.Remove("properties.maxCount")
	}
	if doc.number("properties.osDiskSizeGB") == 0 {
		doc.Remove("properties.osDiskSizeGB")
	}
	doc.inherit(old, "properties.tags", "properties.nodeLabels")
}

func completePool(w *write, r *resource, _ Resource) *Error {
	pool := r.doc.object("properties")
	network := w.find(r.parent).doc.object(clusterNetwork)
	if pool.number("osDiskSizeGB") == 0 {
		pool.Set("osDiskSizeGB", 128)
	}
	maxPods := 250
	switch {
	case network.is("networkPlugin", "kubenet"):
		maxPods = 110
	case network.is("networkPlugin", "azure") && !network.is("networkPluginMode", "overlay"):
		maxPods = 30
	}
	system := "Ubuntu"
	image := "AKSUbuntu-2204gen2containerd-202601.07.0"
	if pool.is("osType", "Windows") {
		system = "Windows2022"
		image = "AKSWindows-2022-containerd-20348.4529.251212"
	}
	pool.fillFrom(Resource{
		"count":            cmp.Or(pool.number("minCount"), 1),
		"vmSize":           SizeDefault,
		"maxPods":          maxPods,
		"osSKU":            system,
		"nodeImageVersion": image,
	})
	if isSpotPool(r) {
		pool.fillFrom(Resource{
			"scaleSetEvictionPolicy": "Delete",
			"spotMaxPrice":           -1,
			"nodeLabels":             map[string]any{spotLabel: "spot"},
		})
		if !slices.Contains(pool.texts("nodeTaints"), spotTaint) {
			pool.Append("nodeTaints", spotTaint)
		}
	} else {
		pool.fillFrom(Resource{"upgradeSettings": map[string]any{"maxSurge": "10%", "maxUnavailable": "0"}})
	}
	dropEmpties(pool)
	return w.resolvePoolVersion(r)
}

// checkUpgradesOrScales refuses a write that asks for both.
func checkUpgradesOrScales(r *resource, old Resource) *Error {
	if old == nil || old.is(currentPoolVersion, r.doc.Text(currentPoolVersion)) ||
		old.number(poolCount) == r.doc.number(poolCount) {
		return nil
	}
	err := aksError("OperationNotAllowed",
		"Updating Kubernetes version and agent node scaling are mutually exclusive operations.")
	err.Status = http.StatusConflict
	return err
}

func carryOutPool(w *write, v version, op *operation) {
	w.provideNodes(v.resource, op, w.by)
	if op == nil {
		return
	}
	switch count := v.doc.number(poolCount); {
	case v.old == nil && op.resource == v.resource:
		const creating = "CreatingAgentPool"
		op.progress = []string{creating}
		for _, done := range []int{0, count} {
			op.progress = append(op.progress, fmt.Sprintf("%s: %d/%d nodes completed", creating, done, count))
		}
	case v.old == nil:
	case !v.old.is(currentPoolVersion, v.doc.Text(currentPoolVersion)):
		v.state = stateUpgrading
	case v.old.number(poolCount) != count:
		v.state = stateScaling
	}
}
