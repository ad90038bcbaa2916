package features

const clusterAPIGate = "it is a gate of Cluster API's own managers"

// inertGates are accepted because CAPZ accepts them. Each has the reason why it has no effect.
var inertGates = map[string]string{
	"AKS": "it is always true",

	"ClusterTopology":                clusterAPIGate,
	"InPlaceUpdates":                 clusterAPIGate,
	"KubeadmBootstrapFormatIgnition": clusterAPIGate,
	"MachineSetPreflightChecks":      clusterAPIGate,
	"MachineTaintPropagation":        clusterAPIGate,
	"PriorityQueue":                  clusterAPIGate,
	"ReconcilerRateLimiting":         clusterAPIGate,
	"RuntimeSDK":                     clusterAPIGate,

	"MachineWaitForVolumeDetachConsiderVolumeAttachments": clusterAPIGate,
}

// Inert says why a gate has no effect, and is empty for one that has.
func Inert(name string) string { return inertGates[name] }
