package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/capaz-project/capaz/gate"
	"github.com/capaz-project/capaz/v2/internal/kube/kinds"
)

// Kind describes a kind that capaz serves, or one of Cluster API's that it reads.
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
	// reconciled are the kinds that stand for something in Azure, and so belong to one of Cluster API's objects.
	reconciled = kinds.Select(func(info kinds.Info) bool { return info.Owner != nil })
	ours       = slices.Concat(
		kinds.Select(func(kinds.Info) bool { return true }),
		templatesOf(kinds.AzureCluster, kinds.AzureMachinePool),
		templatesOf(kinds.AzureManagedCluster, kinds.AzureManagedControlPlane, kinds.AzureManagedMachinePool),
		templatesOf(kinds.ASO...),
	)
	known = slices.Concat([]*gate.Kind{kinds.Cluster, kinds.Machine, kinds.MachinePool}, ours)
)

// templatesOf describes the template kinds that only Cluster API reads, and that package kinds therefore lacks.
func templatesOf(some ...*gate.Kind) []*gate.Kind {
	templates := make([]*gate.Kind, len(some))
	for i, k := range some {
		name := k.Name + "Template"
		templates[i] = &gate.Kind{
			Group:    k.Group,
			Name:     name,
			Resource: strings.ToLower(name) + "s",
			Versions: k.Versions,
		}
	}
	return templates
}

// kindOf returns no version if the kind is not served at one that capaz reads.
func (c *Cluster) kindOf(k *gate.Kind) schema.GroupVersionKind {
	kind := schema.GroupKind{Group: k.Group, Kind: k.Name}
	return kind.WithVersion(c.servedVersion(kind, k.Versions...))
}

func (c *Cluster) serves(k *gate.Kind) bool { return c.kindOf(k).Version != "" }

func (d *doctor) describeKinds() []Kind {
	described := make([]Kind, len(known))
	for i, k := range known {
		described[i] = Kind{
			Kind:        k.Name,
			Group:       k.Group,
			Served:      d.serves(k),
			Version:     d.kindOf(k).Version,
			Controllers: d.runningControllers(k),
		}
	}
	return described
}

func (d *doctor) runningControllers(k *gate.Kind) []string {
	names := []string{}
	for _, m := range d.managers {
		if !m.leads() || m.observes() {
			continue
		}
		for _, c := range m.Status.Controllers {
			if c.CRD == k.CRD() && c.State == gate.Running && !slices.Contains(names, c.Name) {
				names = append(names, c.Name)
			}
		}
	}
	return names
}

func crdObject(name string) Object { return Object{Kind: "CustomResourceDefinition", Name: name} }

// checkKinds finds the kinds that are missing, that a manager cannot read, or whose CRD is being deleted.
func (d *doctor) checkKinds(context.Context) error {
	if !slices.ContainsFunc(ours, d.serves) {
		d.add(Error, "NoKindServed", Object{},
			"none of capaz's kinds is served",
			"Install capaz's CRDs: all, or those that you use")
	}
	if !d.serves(kinds.Cluster) {
		d.add(Error, "ClusterAPIMissing", crdObject(kinds.Cluster.CRD()),
			"it is not served at "+strings.Join(kinds.Cluster.Versions, " or "),
			"Install Cluster API, without which no object is acted on")
	}
	for _, m := range d.managers {
		if !m.leads() {
			continue
		}
		for _, k := range m.Status.Kinds {
			switch {
			case k.State == gate.Degraded:
				cause, remedy, _ := strings.Cut(k.Message, "; ")
				d.add(Error, k.Reason, m.object(), cause, capitalize(cmp.Or(remedy, "read the manager's log")))
			case k.Reason == gate.ReasonTerminating:
				d.add(Warning, k.Reason, crdObject(k.CRD),
					"it is being deleted; its objects go and their Azure resources stay",
					"To take the resources back, install the CRD and apply the objects again")
			}
		}
	}
	return nil
}

func capitalize(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }
