package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/v2/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Kind is one that capaz serves, or one of Cluster API's that it reads.
type Kind struct {
	Kind   string `json:"kind"`
	Group  string `json:"group"`
	Served bool   `json:"served"`
	// Version is the one that capaz reads.
	Version string `json:"version,omitempty"`
	// Controllers names those of its controllers that run, in any manager that could be asked.
	Controllers []string `json:"controllers"`
}

var (
	// reconciled are the kinds that stand for something in Azure.
	reconciled = []*gate.Kind{
		kinds.AzureCluster, kinds.AzureMachine, kinds.AzureMachinePool, kinds.AzureMachinePoolMachine,
		kinds.AzureManagedCluster, kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool,
		kinds.InlineCluster, kinds.InlineControlPlane, kinds.InlinePool,
	}
	ours = append(slices.Clone(reconciled), kinds.AzureClusterIdentity, kinds.AzureMachineTemplate, templateOf(kinds.AzureCluster),
		templateOf(kinds.AzureManagedCluster), templateOf(kinds.AzureManagedControlPlane), templateOf(kinds.AzureManagedMachinePool),
		templateOf(kinds.InlineCluster), templateOf(kinds.InlineControlPlane), templateOf(kinds.InlinePool))
	known = slices.Concat([]*gate.Kind{kinds.Cluster, kinds.Machine, kinds.MachinePool}, ours)
)

func templateOf(k *gate.Kind) *gate.Kind {
	return &gate.Kind{Group: k.Group, Name: k.Name + "Template", Resource: strings.ToLower(k.Name) + "templates", Versions: k.Versions}
}

// kindOf has no version if the kind is not served at one that capaz reads.
func (c *Cluster) kindOf(k *gate.Kind) schema.GroupVersionKind {
	kind := schema.GroupKind{Group: k.Group, Kind: k.Name}
	return kind.WithVersion(c.served(kind, k.Versions...))
}

func (c *Cluster) serves(k *gate.Kind) bool { return c.kindOf(k).Version != "" }

func (e *exam) kinds() (all []Kind) {
	for _, k := range known {
		kind := Kind{Kind: k.Name, Group: k.Group, Served: e.serves(k), Version: e.kindOf(k).Version, Controllers: []string{}}
		for _, m := range e.managers {
			if !m.leads() || m.observes() {
				continue
			}
			for _, c := range m.Status.Controllers {
				if c.CRD == k.CRD() && c.State == gate.Running && !slices.Contains(kind.Controllers, c.Name) {
					kind.Controllers = append(kind.Controllers, c.Name)
				}
			}
		}
		all = append(all, kind)
	}
	return all
}

func crdObject(name string) Object { return Object{Kind: "CustomResourceDefinition", Name: name} }

func (e *exam) checkKinds(context.Context) error {
	if !slices.ContainsFunc(ours, e.serves) {
		e.found(Error, "NoKindServed", Object{}, "none of capaz's kinds is served", "Install capaz's CRDs: all, or those that you use")
	}
	if !e.serves(kinds.Cluster) {
		e.found(Error, "ClusterAPIMissing", crdObject(kinds.Cluster.CRD()), "it is not served at "+strings.Join(kinds.Cluster.Versions, " or "),
			"Install Cluster API, without which no object is acted on")
	}
	for _, m := range e.managers {
		if !m.leads() {
			continue
		}
		for _, k := range m.Status.Kinds {
			switch {
			case k.State == gate.Degraded:
				cause, remedy, _ := strings.Cut(k.Message, "; ")
				e.found(Error, k.Reason, m.object(), cause, capitalize(cmp.Or(remedy, "read the manager's log")))
			case k.Reason == gate.ReasonTerminating:
				e.found(Warning, k.Reason, crdObject(k.CRD), "it is being deleted; its objects go and their Azure resources stay",
					"To take the resources back, install the CRD and apply the objects again")
			}
		}
	}
	return nil
}

func capitalize(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
