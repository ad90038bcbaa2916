package stack

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/workload"
)

const (
	ownerTag = "sigs.k8s.io_cluster-api-provider-azure_cluster_"
	roleTag  = "sigs.k8s.io_cluster-api-provider-azure_role"
)

// StartWorkload starts the stand-in for a Cluster that is yet to be created, and stores its kubeconfig Secret. The
// scope is a subscription or a resource group. The Nodes are the VMs and scale set instances there that the cluster
// owns, and the instances of each AKS cluster that no other cluster owns.
func (s *Stack) StartWorkload(ctx context.Context, cluster client.ObjectKey, scope string) (*workload.Cluster, error) {
	w, err := s.startKubelets(ctx, cluster.String(), scope, named(cluster.Name))
	if err != nil {
		return nil, err
	}
	if err := w.StoreKubeconfig(ctx, s.Server, cluster); err != nil {
		return nil, fmt.Errorf("storing the kubeconfig of %s: %w", cluster, err)
	}
	return w, nil
}

// StartAKSWorkload is StartWorkload for a cluster whose kubeconfig Secret the manager must write. The kubeconfigs that
// the AKS clusters in the scope hand out lead to the stand-in, with local accounts as its administrator.
func (s *Stack) StartAKSWorkload(
	ctx context.Context, cluster client.ObjectKey, scope string,
) (*workload.Cluster, error) {
	w, err := s.startKubelets(ctx, cluster.String(), scope, named(cluster.Name))
	if err != nil {
		return nil, err
	}
	s.Azure.SetAPIServer(scope, apiServerOf(w))
	return w, nil
}

// StartAllWorkloads starts one stand-in for every Cluster that there is or will be, self-managed or AKS, in any
// namespace and subscription. It takes the place of StartWorkload and StartAKSWorkload.
func (s *Stack) StartAllWorkloads(ctx context.Context) (*workload.Cluster, error) {
	w, err := s.startKubelets(ctx, "all clusters", "", func(owner string) bool { return owner != "" })
	if err != nil {
		return nil, err
	}
	s.Azure.SetAPIServer("", apiServerOf(w))
	kubeconfigs := env.StartLoop(250*time.Millisecond, func(ctx context.Context) error {
		return s.keepKubeconfigs(ctx, w)
	})
	s.addPart("kubeconfigs", &kubeconfigs.Log, kubeconfigs.Stop)
	return w, nil
}

// keepKubeconfigs leads each self-managed Cluster to the stand-in. The kubeconfig of an AKS cluster is capaz's to
// write.
func (s *Stack) keepKubeconfigs(ctx context.Context, w *workload.Cluster) error {
	var clusters unstructured.UnstructuredList
	clusters.SetGroupVersionKind(schema.FromAPIVersionAndKind("cluster.x-k8s.io/v1beta2", "ClusterList"))
	if err := s.Client.List(ctx, &clusters); err != nil {
		return err
	}
	var errs []error
	for _, cluster := range clusters.Items {
		kind, _, _ := unstructured.NestedString(cluster.Object, "spec", "infrastructureRef", "kind")
		if kind == "AzureCluster" && cluster.GetDeletionTimestamp() == nil {
			errs = append(errs, w.KeepKubeconfig(ctx, s.Server, &cluster))
		}
	}
	return errors.Join(errs...)
}

func apiServerOf(w *workload.Cluster) azuresim.APIServer {
	return azuresim.APIServer{
		URL: w.Config.Host, CA: w.Config.CAData, ClientCertificate: w.Config.CertData, ClientKey: w.Config.KeyData,
	}
}

// owners picks clusters by the name that ownerOf gives.
type owners func(owner string) bool

func named(cluster string) owners { return func(owner string) bool { return owner == cluster } }

func (s *Stack) startKubelets(ctx context.Context, name, scope string, wanted owners) (*workload.Cluster, error) {
	if s.workloadServer == nil {
		server, err := workload.StartServer(ctx)
		if err != nil {
			return nil, err
		}
		s.workloadServer = server
		s.stops = append(s.stops, server.Stop)
	}
	w := workload.Start(s.workloadServer, func() []workload.VM {
		return append(s.vms(wanted, scope), s.instances(wanted, scope)...)
	})
	s.Logs["kubelets of "+name] = &w.Kubelets.Log
	s.stops = append(s.stops, w.Stop)
	return w, nil
}

func (s *Stack) vms(wanted owners, scope string) (vms []workload.VM) {
	for _, vm := range s.Azure.List(scope, azuresim.VirtualMachines) {
		if !wanted(ownerOf(vm)) || vm.At("properties.virtualMachineScaleSet") != nil {
			continue
		}
		vms = append(vms, workload.VM{
			Name:         vm.Name(),
			ProviderID:   providerID(vm.ID()),
			ControlPlane: vm.Tags()[roleTag] == "control-plane",
			Running:      s.Azure.PowerState(vm.ID()) == azuresim.Running,
		})
	}
	return vms
}

func (s *Stack) instances(wanted owners, scope string) (vms []workload.VM) {
	for set, version := range s.scaleSets(wanted, scope) {
		for _, instance := range s.Azure.Instances(set) {
			vms = append(vms, workload.VM{
				Name:       instance.ComputerName,
				ProviderID: providerID(instance.ID),
				Running:    instance.Booted && instance.Power == azuresim.Running,
				Version:    version,
			})
		}
	}
	return vms
}

// scaleSets maps the ID of each of the clusters' scale sets to its Kubernetes version, which is known only for an
// agent pool.
func (s *Stack) scaleSets(wanted owners, scope string) map[string]string {
	ids := map[string]string{}
	for _, set := range s.Azure.List(scope, azuresim.ScaleSets) {
		if wanted(ownerOf(set)) {
			ids[set.ID()] = ""
		}
	}
	for _, aks := range s.Azure.List(scope, azuresim.ManagedClusters) {
		group := s.Azure.NodeGroup(aks.ID())
		if owner := ownerOf(aks); group == "" || !wanted(owner) && owner != "" {
			continue
		}
		for _, set := range s.Azure.List(group, azuresim.ScaleSets) {
			pool := s.Azure.Get(azuresim.AgentPools.ID(aks.ID(), set.Tags()["aks-managed-poolName"]))
			ids[set.ID()] = "v" + pool.Text("properties.currentOrchestratorVersion")
		}
	}
	return ids
}

// ownerOf is the name of the cluster that a resource's tags give as its owner, or "".
func ownerOf(r azuresim.Resource) string {
	for name, value := range r.Tags() {
		if cluster, ok := strings.CutPrefix(name, ownerTag); ok && value == "owned" {
			return cluster
		}
	}
	return ""
}

// providerID is what cloud-provider-azure puts on a Node: the VM's ID, with the group's name in lower case.
func providerID(vmID string) string {
	const group = 4 // /subscriptions/<id>/resourceGroups/<group>/...
	segments := strings.Split(vmID, "/")
	segments[group] = strings.ToLower(segments[group])
	return "azure://" + strings.Join(segments, "/")
}
