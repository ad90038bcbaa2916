package workload

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// node is a Node's name, and its VM as last reported.
type node struct {
	name string
	vm   VM
}

// syncNodes registers each VM once it runs, reports later stops and starts, and
// removes the Node of a VM that has gone, as the cloud provider would.
func (c *Cluster) syncNodes(ctx context.Context) error {
	var errs []error
	gone := maps.Clone(c.nodes)
	for _, vm := range c.vms() {
		delete(gone, vm.ProviderID)
		errs = append(errs, c.syncNode(ctx, vm))
	}
	return errors.Join(append(errs, c.removeNodes(ctx, gone))...)
}

func (c *Cluster) syncNode(ctx context.Context, vm VM) error {
	var err error
	n, registered := c.nodes[vm.ProviderID]
	switch {
	case !registered && vm.Running:
		n, err = c.register(ctx, vm)
	case registered && n.vm != vm:
		n.vm = vm
		// With no resource version, the update overwrites whatever status there is.
		err = client.IgnoreNotFound(c.Client.Status().Update(ctx, n.object()))
	default:
		return nil
	}
	if err != nil {
		return err
	}
	c.nodes[vm.ProviderID] = n
	return nil
}

func (c *Cluster) removeNodes(ctx context.Context, nodes map[string]node) error {
	for id, n := range nodes {
		if err := c.Client.Delete(ctx, n.object()); client.IgnoreNotFound(err) != nil {
			return err
		}
		delete(c.nodes, id)
	}
	return nil
}

func (c *Cluster) register(ctx context.Context, vm VM) (node, error) {
	if vm.ControlPlane {
		// To a kubeadm control plane, this is the sign that `kubeadm init` has run.
		err := c.Client.Create(ctx, &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"},
			Data: map[string]string{
				"ClusterConfiguration": "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n",
			},
		})
		if client.IgnoreAlreadyExists(err) != nil {
			return node{}, err
		}
	}
	n := node{name: c.freeName(vm), vm: vm}
	return n, client.IgnoreAlreadyExists(c.Client.Create(ctx, n.object()))
}

// freeName is the VM's name, with a number if a Node has that already. The pools of two clusters can name their VMs
// alike, and Cluster API finds a Node by its provider ID.
func (c *Cluster) freeName(vm VM) string {
	taken := map[string]bool{}
	for _, n := range c.nodes {
		taken[n.name] = true
	}
	name := strings.ToLower(vm.Name)
	for i := 2; taken[name]; i++ {
		name = strings.ToLower(vm.Name) + "-" + strconv.Itoa(i)
	}
	return name
}

// object has no address, so that the API server cannot be led to dial one in
// Azure. Without a kubelet version, Cluster API takes the Machine's.
func (registered node) object() *corev1.Node {
	vm := registered.vm
	n := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: registered.name},
		Spec:       corev1.NodeSpec{ProviderID: vm.ProviderID},
	}
	n.Status.NodeInfo.KubeletVersion = vm.Version
	if vm.ControlPlane {
		n.Labels = map[string]string{"node-role.kubernetes.io/control-plane": ""}
	}
	for condition, status := range map[corev1.NodeConditionType]corev1.ConditionStatus{
		corev1.NodeReady:          corev1.ConditionTrue,
		corev1.NodeMemoryPressure: corev1.ConditionFalse,
		corev1.NodeDiskPressure:   corev1.ConditionFalse,
		corev1.NodePIDPressure:    corev1.ConditionFalse,
	} {
		reason := "KubeletRunning"
		if !vm.Running {
			status = corev1.ConditionUnknown
			reason = "NodeStatusUnknown"
		}
		n.Status.Conditions = append(n.Status.Conditions, corev1.NodeCondition{
			Type:               condition,
			Status:             status,
			Reason:             reason,
			LastHeartbeatTime:  metav1.Now(),
			LastTransitionTime: metav1.Now(),
		})
	}
	return n
}
