package capi

import (
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// NodeState is what Cluster API knows of a machine's node.
type NodeState int

const (
	// NodeUnknown means that Cluster API has not inspected the node, or cannot.
	NodeUnknown NodeState = iota
	// NodeAwaited means that the machine has yet to join.
	NodeAwaited
	// NodeUnready means that the node has joined, and is not ready or has been deleted.
	NodeUnready
	// NodeReady means that the node takes pods.
	NodeReady
)

// MachineStatus is what a Machine says of its node.
type MachineStatus struct {
	NodeRef struct {
		Name string `json:"name"`
	} `json:"nodeRef"`
	NodeInfo struct {
		KubeletVersion string `json:"kubeletVersion"`
	} `json:"nodeInfo"`
	conditions
}

// Node returns the state of the machine's node, so that capaz need not dial the workload cluster.
func (m *Machine) Node() NodeState {
	switch ready := m.Status.current().nodeReady; {
	case ready.Status == metav1.ConditionTrue:
		return NodeReady
	case ready.Status == metav1.ConditionFalse, ready.Reason == "NodeReadyUnknown":
		return NodeUnready
	// Cluster API also gives this reason before it has searched for the node, for example just after a move. The
	// message names the machine's provider ID only after the search.
	case ready.Reason == "InspectionFailed" && strings.Contains(ready.Message, m.Spec.ProviderID):
		return NodeAwaited
	}
	return NodeUnknown
}

// Unreachable reports whether Cluster API has lost the workload cluster. Machines go on showing
// their nodes' last state for some minutes after that.
func (c *Cluster) Unreachable() bool {
	return c.Status.current().connection.Status == metav1.ConditionFalse
}

// conditions decodes the conditions of the v1beta2 API, which a v1beta1 object has under status.v1beta2.
type conditions struct {
	Conditions knownConditions `json:"conditions"`
	V1Beta2    struct {
		Conditions knownConditions `json:"conditions"`
	} `json:"v1beta2"`
}

func (c conditions) current() knownConditions {
	if c.V1Beta2.Conditions != (knownConditions{}) {
		return c.V1Beta2.Conditions
	}
	return c.Conditions
}

// knownConditions keeps the few of an object's conditions that capaz reads.
type knownConditions struct{ nodeReady, connection condition }

type condition struct {
	Type, Reason, Message string
	Status                metav1.ConditionStatus
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *knownConditions) UnmarshalJSON(data []byte) error {
	var all []condition
	if err := json.Unmarshal(data, &all); err != nil {
		return err
	}
	for _, c := range all {
		switch c.Type {
		case "NodeReady":
			d.nodeReady = c
		case "RemoteConnectionProbe":
			d.connection = condition{Status: c.Status}
		}
	}
	return nil
}
