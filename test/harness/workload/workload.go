// Package workload stands in for the cluster that boots on a set of VMs: an
// API server of its own, in which each running VM is a Ready Node.
//
// That is enough for Cluster API to initialize a kubeadm control plane and to
// bring Machines to Running. There is no etcd member to inspect, so a control
// plane never becomes Available, and cannot grow past one replica or be rolled.
package workload

import (
	"context"
	"errors"
	"fmt"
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

// Start starts the workload cluster of the named Cluster, and stores its
// kubeconfig in the management cluster. Call it before the Cluster is created:
// Cluster API would otherwise write a kubeconfig for the endpoint in Azure.
func Start(ctx context.Context, management *env.Server, name client.ObjectKey, vms func() []VM) (*Cluster, error) {
	// No controller would remove the not-ready taint that this plugin adds.
	server, err := env.Start(ctx, "--disable-admission-plugins=TaintNodesByCondition")
	if err != nil {
		return nil, err
	}
	if err := storeKubeconfig(ctx, management, name, server); err != nil {
		return nil, errors.Join(fmt.Errorf("storing the kubeconfig of %s: %w", name, err), server.Stop())
	}
	c := &Cluster{Server: server, vms: vms, nodes: map[string]VM{}}
	c.Kubelets = env.StartLoop(100*time.Millisecond, c.syncNodes)
	return c, nil
}

// Stop ends the cluster.
func (c *Cluster) Stop() error {
	c.Kubelets.Stop()
	return c.Server.Stop()
}

func storeKubeconfig(ctx context.Context, management *env.Server, name client.ObjectKey, server *env.Server) error {
	kubeconfig, err := env.Kubeconfig(server.Config)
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
