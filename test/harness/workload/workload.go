// Package workload stands in for the cluster that boots on a set of VMs: an API server in which each running
// VM is a Ready Node. Any number of clusters can share that server, since their Nodes differ in name.
//
// That is enough for Cluster API to initialize a kubeadm control plane and to
// bring Machines to Running. There is no etcd member to inspect, so a control
// plane never becomes Available, and cannot grow past one replica or be rolled.
package workload

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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
	// nodes holds the VMs as last reported, by provider ID.
	nodes map[string]VM
}

// StartServer starts an API server for the Nodes of workload clusters.
func StartServer(ctx context.Context) (*env.Server, error) {
	// No controller would remove the not-ready taint that this plugin adds.
	return env.Start(ctx, "--disable-admission-plugins=TaintNodesByCondition")
}

// Start keeps a Node on the server for each VM that vms lists.
func Start(server *env.Server, vms func() []VM) *Cluster {
	c := &Cluster{Server: server, vms: vms, nodes: map[string]VM{}}
	c.Kubelets = env.StartLoop(100*time.Millisecond, c.syncNodes)
	return c
}

// Stop ends the kubelets and removes their Nodes. The server keeps running. It may be called more than once.
func (c *Cluster) Stop() error {
	c.Kubelets.Stop()
	return c.removeNodes(context.Background(), c.nodes)
}

// StoreKubeconfig stores the kubeconfig of the named Cluster in the management cluster. Call it before the Cluster is
// created, or Cluster API writes a kubeconfig for the endpoint in Azure.
func (c *Cluster) StoreKubeconfig(ctx context.Context, management *env.Server, name client.ObjectKey) error {
	kubeconfig, err := env.Kubeconfig(c.Config)
	if err != nil {
		return err
	}
	return management.Client.Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name.Namespace,
			Name:      name.Name + "-kubeconfig",
			Labels:    map[string]string{"cluster.x-k8s.io/cluster-name": name.Name},
		},
		// The control plane adopts a Secret of this type, so it goes with the cluster.
		Type: "cluster.x-k8s.io/secret",
		Data: map[string][]byte{"value": kubeconfig},
	})
}
