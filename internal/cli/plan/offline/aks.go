package offline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/cli/manifest"
	asocontroller "github.com/capaz-project/capaz/v2/internal/controller/aks/aso"
	"github.com/capaz-project/capaz/v2/internal/controller/lifecycle"
	"github.com/capaz-project/capaz/v2/internal/plan/aks"
	"github.com/capaz-project/capaz/v2/internal/plan/aso"
)

func (s *site) controlPlane() *unstructured.Unstructured {
	if !manifest.Target("", manifest.At(s.object.Object, "spec.controlPlaneRef")).Azure() {
		s.about(s.object).fail(errors.New("spec.controlPlaneRef names no control plane of AKS, which its infrastructure needs; set it to one"))
		return nil
	}
	return s.follow(s.object, "spec.controlPlaneRef")
}

// refuseMachines tells of the machines that an AKS cluster cannot have.
func (s *site) refuseMachines() {
	for _, kind := range []string{"MachineDeployment", "MachineSet", "Machine"} {
		for _, obj := range s.members(kind) {
			if s.follow(obj, "spec.template.spec.infrastructureRef", "spec.infrastructureRef") != nil {
				s.about(obj).fail(fmt.Errorf("an AzureMachine needs an AzureCluster, and Cluster %s is one of AKS; use a MachinePool", s.cluster.Name))
			}
		}
	}
}

func (s *site) planManaged() {
	s.refuseMachines()
	obj := s.controlPlane()
	plane := typed[infrav1.AzureManagedControlPlane](s, obj, infrav1.AzureManagedControlPlaneKind)
	if plane == nil || !s.on(s.Features.MachinePool, "MachinePool", obj) {
		return
	}
	report, facts := s.about(obj), s.env.ControlPlaneFacts(plane, s.cluster, &record.Record{})
	facts.Inputs = s.inputs
	s.checkIdentity(obj, plane.Spec.IdentityRef)
	if _, err := facts.Place(); report.fail(cmp.Or(err, facts.Check())) {
		return
	}

	var scaleSets []pool
	var reports []*Object
	for _, p := range s.pools() {
		if p.object.GetKind() == infrav1.AzureMachinePoolKind {
			scaleSets = append(scaleSets, p)
		} else if agents := typed[infrav1.AzureManagedMachinePool](s, p.object, infrav1.AzureManagedMachinePoolKind); agents != nil {
			wanted := lifecycle.AgentPoolFacts(agents, p.owner, facts, &record.Record{})
			if _, err := wanted.Check(); !s.about(p.object).fail(cmp.Or(err, ahead(wanted.Version, plane.Spec.Version))) {
				facts.Pools, reports = append(facts.Pools, wanted), append(reports, s.about(p.object))
			}
		}
	}
	var built bool
	if facts.Defaults, built = s.build(report, s.owner(""), facts.Graph); !built {
		return
	}
	for i, agents := range facts.Pools {
		reports[i].fail(s.create(reports[i], s.owner(""), agents.Expected()))
	}
	network, _ := facts.ForScaleSets(s.Features)
	for _, p := range scaleSets {
		s.planScaleSet(p, network)
	}
}

// ahead is why a pool of a version cannot join a new cluster, or nil.
func ahead(pool, controlPlane string) error {
	if _, halt := (aks.Cluster{CurrentKubernetesVersion: aks.Bare(controlPlane)}).PoolVersion(pool, aks.Pool{}); halt != nil {
		return halt
	}
	return nil
}

func (s *site) planInline(obj *unstructured.Unstructured) {
	s.refuseMachines()
	s.makers = map[string]*Object{} // inline resources carry no owner's tags, so a namesake may share them
	planeObject := s.controlPlane()
	home := typed[infrav1.AzureASOManagedCluster](s, obj, infrav1.AzureASOManagedClusterKind)
	plane := typed[infrav1.AzureASOManagedControlPlane](s, planeObject, infrav1.AzureASOManagedControlPlaneKind)
	if home == nil || plane == nil || !s.on(s.Features.ASOAPI, "ASOAPI", obj) {
		return
	}
	translator := asocontroller.Translator{Cluster: s.cluster, Namespace: aso.Namespace{
		Name: s.cluster.Namespace, Find: s.findManifest, Subscription: s.subscriptionOf, Inputs: s.inputs,
	}}
	create := func(obj *unstructured.Unstructured) func([]*aso.Resource, error) {
		return func(resources []*aso.Resource, err error) {
			s.about(obj).fail(err)
			for _, r := range resources {
				s.about(obj).fail(s.create(s.about(obj), nil, r.Node()))
			}
		}
	}
	create(obj)(translator.Infrastructure(home))
	for _, p := range s.pools() {
		if agents := typed[infrav1.AzureASOManagedMachinePool](s, p.object, infrav1.AzureASOManagedMachinePoolKind); agents != nil {
			create(p.object)(translator.Pool(agents, p.owner))
			s.about(p.object).fail(ahead(p.owner.Spec.Template.Spec.Version, plane.Spec.Version))
		}
	}
	create(planeObject)(translator.ControlPlane(plane))
}

// findManifest prefers the Cluster's own objects to others in its namespace, as the manager does.
func (s *site) findManifest(name aso.Name) (*aso.Manifest, error) {
	var found *runtime.RawExtension
	for _, obj := range s.set.Objects {
		if obj.GetNamespace() != s.cluster.Namespace || !strings.HasPrefix(obj.GetKind(), "AzureASOManaged") {
			continue
		}
		report := s.byKey[manifest.KeyOf(obj)]
		listed, _ := manifest.As[struct {
			Spec infrav1.InlineSpec `json:"spec"`
		}](obj) // one that does not fit has been reported
		for _, raw := range listed.Spec.Resources {
			if aso.HeadOf(raw).Name == name && (found == nil || report != nil && report.Cluster == s.cluster.Name) {
				found = &raw
			}
		}
	}
	if found == nil {
		return nil, nil
	}
	return aso.Parse(*found)
}

func (s *site) subscriptionOf(m *aso.Manifest) (string, error) {
	credential, err := s.inputs(aso.Store{Kind: aso.SecretKind, Name: cmp.Or(m.Credential, identity.ASONamespaceSecret)})
	return cmp.Or(strings.TrimSpace(credential["AZURE_SUBSCRIPTION_ID"]), s.env.DefaultSubscription), err
}

// inputs reads the Secrets and ConfigMaps that are in the files.
func (s *site) inputs(store aso.Store) (map[string]string, error) {
	obj := s.set.Get(manifest.Key{GroupKind: schema.GroupKind{Kind: store.Kind}, Namespace: s.cluster.Namespace, Name: store.Name})
	if obj == nil {
		return nil, nil
	}
	if store.Kind == aso.ConfigMapKind {
		configMap, err := manifest.As[corev1.ConfigMap](obj)
		return configMap.Data, err
	}
	secret, err := manifest.As[corev1.Secret](obj)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", store, err)
	}
	data := map[string]string{}
	for key, value := range secret.Data {
		data[key] = string(value)
	}
	maps.Copy(data, secret.StringData)
	return data, nil
}
