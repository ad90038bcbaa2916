package offline

import (
	"cmp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	"github.com/capaz-project/capaz/v2/internal/kube/capi"
	"github.com/capaz-project/capaz/v2/internal/plan/all"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset/rollout"
)

// replicated is what the contract says of every control plane that has machines.
type replicated struct {
	Spec struct {
		Replicas int32  `json:"replicas"`
		Version  string `json:"version"`
	} `json:"spec"`
}

func (s *site) planSelfManaged(obj *unstructured.Unstructured) {
	network := s.planNetwork(obj)
	if network == nil {
		return
	}
	if key := manifest.Target(s.cluster.Namespace, manifest.At(s.object.Object, "spec.controlPlaneRef")); key.Name != "" {
		if plane := s.need(s.object, key); plane != nil {
			_, err := manifest.As[replicated](plane) // no other check knows its kind
			s.about(plane).fail(err)
			facts := plan.MachineFacts{Cluster: network, ControlPlane: true, Version: manifest.Text(plane.Object, "spec.version")}
			s.planReplicas(plane, facts, "spec.machineTemplate.spec.infrastructureRef", "spec.machineTemplate.infrastructureRef", "spec.infrastructureRef")
		}
	}
	for _, kind := range []string{"MachineDeployment", "MachineSet"} {
		for _, group := range s.members(kind) {
			machine := manifest.At(group.Object, "spec.template.spec")
			facts := plan.MachineFacts{Cluster: network, Version: manifest.Text(machine, "version"), FailureDomain: manifest.Text(machine, "failureDomain")}
			if facts.Set = group.GetName(); kind == "MachineDeployment" {
				facts.Deployment, facts.Set = group.GetName(), group.GetName()+"-"+manifest.Random
			}
			s.planReplicas(group, facts, "spec.template.spec.infrastructureRef")
		}
	}
	for _, machine := range s.members("Machine") {
		target := s.follow(machine, "spec.infrastructureRef")
		owner, spec := typed[capi.Machine](s, machine, "Machine"), typed[infrav1.AzureMachine](s, target, infrav1.AzureMachineKind)
		if owner != nil && spec != nil {
			s.planMachine(s.about(target), plan.MachineFacts{
				Object: spec, Cluster: network, ControlPlane: owner.ControlPlane(), Version: owner.Spec.Version, FailureDomain: owner.Spec.FailureDomain,
				Deployment: owner.Labels[capi.DeploymentNameLabel], Set: owner.Labels[capi.SetNameLabel],
			})
		}
	}
	for _, p := range s.pools() {
		s.planScaleSet(p, network)
	}
}

// planNetwork returns the cluster as its machines see it, or nil if it is refused.
func (s *site) planNetwork(obj *unstructured.Unstructured) *plan.Cluster {
	c, report := typed[infrav1.AzureCluster](s, obj, infrav1.AzureClusterKind), s.about(obj)
	if c == nil {
		return nil
	}
	s.checkIdentity(obj, c.Spec.IdentityRef)
	if _, err := plan.PlaceOf(c, s.env.DefaultSubscription); report.fail(err) {
		return nil
	}
	if capi.Annotated(c, capi.ManagedByAnnotation) {
		report.note("another program manages its resources")
	}
	c.Status.FailureDomains.Items = plan.FailureDomains(c.Spec, s.Zones)
	facts := s.env.ClusterFacts(c, s.cluster, &record.Record{})
	network, err := plan.NewCluster(facts)
	if report.fail(err) {
		return nil
	}
	var built bool
	if facts.Defaults, built = s.build(report, s.owner(""), network.Graph); !built {
		return nil
	}
	network, err = plan.NewCluster(facts)
	report.fail(err)
	return network
}

// planReplicas plans one of the machines that a control plane, MachineDeployment or MachineSet makes.
func (s *site) planReplicas(group *unstructured.Unstructured, facts plan.MachineFacts, paths ...string) {
	template := typed[infrav1.AzureMachineTemplate](s, s.follow(group, paths...), infrav1.AzureMachineTemplateKind)
	if template == nil {
		return
	}
	name := cmp.Or(facts.Set, group.GetName()) + "-" + manifest.Random
	facts.Object = &infrav1.AzureMachine{
		ObjectMeta: metav1.ObjectMeta{Namespace: template.Namespace, Name: name, Annotations: template.Spec.Template.Metadata.Annotations},
		Spec:       template.Spec.Template.Spec,
	}
	report := s.about(group)
	report.Replicas = new(s.replicasOf(group))

	// The plan speaks of a machine's fields, which the user finds in the template.
	notes, problems := len(report.Notes), len(report.Problems)
	s.planMachine(report, facts)
	for _, lines := range [][]string{report.Notes[notes:], report.Problems[problems:]} {
		for i, line := range lines {
			if field, own := strings.CutPrefix(line, "spec."); own {
				lines[i] = "AzureMachineTemplate " + template.Name + ": spec.template.spec." + field
			}
		}
	}
}

func (s *site) planMachine(report *Object, facts plan.MachineFacts) {
	facts.Launch = s.launch(facts.Object.Spec.VMSize)
	if machine, err := plan.NewMachine(facts); !report.fail(err) {
		s.build(report, s.owner(facts.Object.Name), machine.Graph)
	}
}

func (s *site) planScaleSet(p pool, network *plan.Cluster) {
	obj := typed[infrav1.AzureMachinePool](s, p.object, infrav1.AzureMachinePoolKind)
	if obj == nil || !s.on(s.Features.MachinePool, "MachinePool", p.object) {
		return
	}
	report := s.about(p.object)
	_, err := rollout.StrategyOf(obj.Spec.Strategy)
	report.fail(err)
	absent, err := plan.ReadScaleSet(arm.Live{}, nil)
	if report.fail(err) {
		return
	}
	wanted, err := plan.NewPool(plan.PoolFacts{
		Object: obj, Cluster: network, ScaleSet: absent, Launch: *s.launch(obj.Spec.Template.VMSize),
		Version: p.owner.Spec.Template.Spec.Version, FailureDomains: p.owner.Spec.FailureDomains, Replicas: int(p.owner.Spec.Replicas),
	})
	if !report.fail(err) {
		s.build(report, s.owner(obj.Name), wanted.Graph)
	}
}

// launch offers a size that can do anything, since only Azure can tell what it lacks.
func (s *site) launch(size string) *plan.Launch {
	able := arm.Size{
		VCPUs: 2, MemoryGB: 8, Architecture: "x64", UltraSSDZones: append([]string{""}, s.Zones...),
		AcceleratedNetworking: true, EphemeralOSDisk: true, EncryptionAtHost: true, Confidential: true, TrustedLaunch: true,
	}
	return &plan.Launch{
		BootstrapData: []byte(converge.Unknown), Password: converge.Unknown,
		Catalog: &arm.Catalog{Sizes: map[string]*arm.Size{strings.ToLower(size): &able}, Zones: s.Zones, FaultDomains: 2},
	}
}
