// Package workload stands in for the cluster that boots on a set of VMs: an API server in which each running
// VM is a Ready Node. Any number of clusters can share that server.
//
// That is enough for Cluster API to initialize a kubeadm control plane and to
// bring Machines to Running. There is no etcd member to inspect, so a control
// plane never becomes Available, and cannot grow past one replica or be rolled.
package workload

import (
	"context"
	"time"

	"github.com/capaz-project/capaz/v2/test/harness/env"
)

// VM is what a kubelet knows of its machine.
type VM struct {
	Name, ProviderID      string
	ControlPlane, Running bool
	// Version is the kubelet's, where Azure knows it: in an agent pool.
	Version string
}

// Cluster is a running stand-in.
type Cluster struct {
	*env.Server
	// Kubelets keeps the Nodes in step with the VMs.
	Kubelets *env.Loop

	vms func() []VM
	// nodes holds the registered Nodes by provider ID.
	nodes map[string]node
}

// StartServer starts an API server for the Nodes of workload clusters.
func StartServer(ctx context.Context) (*env.Server, error) {
	// No controller would remove the not-ready taint that this plugin adds.
	return env.Start(ctx, "--disable-admission-plugins=TaintNodesByCondition")
}

// Start keeps a Node on the server for each VM that vms lists.
func Start(server *env.Server, vms func() []VM) *Cluster {
	c := &Cluster{Server: server, vms: vms, nodes: map[string]node{}}
	c.Kubelets = env.StartLoop(100*time.Millisecond, c.syncNodes)
	return c
}

// Stop ends the kubelets and removes their Nodes. The server keeps running. It may be called more than once.
func (c *Cluster) Stop() error {
	c.Kubelets.Stop()
	return c.removeNodes(context.Background(), c.nodes)
}
