package plan

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/text"
)

// PoolFacts is all that a pool's plan rests on.
type PoolFacts struct {
	// Object is never changed.
	Object  *infrav1.AzureMachinePool
	Cluster *Cluster

	// These come from the owning MachinePool. Replicas matters only to a new scale set.
	Version        string
	FailureDomains []string
	Replicas       int

	// Defaults are those in the AzureMachinePool's record.
	Defaults map[string]string
	// EldestOnSubscription is as in MachineFacts.
	EldestOnSubscription bool
	// ScaleSet is as it was read before anything was written. NewPool puts its revisions under Key.
	ScaleSet *ScaleSet
	// Key is the cluster's if the pool HasProtectedSettings, and otherwise nil.
	Key record.Key
	// Launch may lack the bootstrap data once the scale set exists.
	Launch Launch
}

// Pool plans for an AzureMachinePool. It is not changed by use.
type Pool struct {
	facts PoolFacts
	// Revision identifies all that an instance is built from, apart from its bootstrap data.
	Revision string
	// Image is the one that the spec gives, or the default.
	Image infrav1.Image
}

// NewPool checks a pool's spec.
func NewPool(facts PoolFacts) (*Pool, error) {
	facts.Object = facts.Object.DeepCopy()
	d := newPoolDraft(facts, unseen{})
	if d.checkSpec(); d.err != nil {
		return nil, d.err
	}
	pool := &Pool{facts: facts, Revision: d.revisionOf(d.model()), Image: valueOf(d.spec.Image)}
	if facts.Key != nil {
		pool.Revision = d.protectRevisions(pool.Revision)
	}
	if d.spec.Image == nil {
		pool.Image = d.defaultImage()
	}
	if !facts.ScaleSet.Exists() || !facts.ScaleSet.Has(pool.Revision) {
		d.checkModel()
	}
	if d.err != nil {
		return nil, d.err
	}
	return pool, nil
}

// Graph lists the scale set and its role assignments.
func (p *Pool) Graph(seen converge.Observed) (converge.Graph, error) {
	d := newPoolDraft(p.facts, seen)
	d.live = read[liveVM](d.draft, d.vm)
	d.addScaleSet(p.Revision)
	d.addRoleAssignments()
	d.pinRevisions(p.Revision)
	d.noteIdleFields()
	return d.graph()
}

// ScaleSetID names a pool's scale set, as CAPZ does. Like VMID, it never follows spec.providerID.
func ScaleSetID(place record.Place, o *infrav1.AzureMachinePool) arm.ID {
	const longestOnWindows, tail = 9, 5 // Azure adds six characters to make a host name
	name := o.Name
	if isWindows(MachineOfPool(o)) && len(name) > longestOnWindows {
		name = "win-" + name[len(name)-tail:]
	}
	return arm.GroupID(place.Subscription, place.Group).Child(arm.ScaleSets, name)
}

// PoolRemains is ClusterRemains for a pool, whose cluster may be nil.
func PoolRemains(place record.Place, o *infrav1.AzureMachinePool, c *Cluster) converge.Plan {
	return func(seen converge.Observed) (converge.Graph, error) {
		d, set := newDraft(place, nil, wellNamed{seen}), ScaleSetID(place, o)
		d.add(converge.Resource{ID: set})
		d.addRemainingRoles(set, MachineOfPool(o), read[liveVM](d, set).Identity.PrincipalID, c)
		return d.remains(), nil
	}
}

// MachineOfPool is the machine that each of a pool's instances is like.
func MachineOfPool(o *infrav1.AzureMachinePool) infrav1.AzureMachineSpec {
	spec, t := o.Spec, o.Spec.Template
	machine := infrav1.AzureMachineSpec{
		VMSize: t.VMSize, Image: t.Image, OSDisk: t.OSDisk, DataDisks: t.DataDisks, SSHPublicKey: t.SSHPublicKey,
		NetworkInterfaces: t.NetworkInterfaces, SubnetName: t.SubnetName, EnableIPForwarding: true,
		SpotVMOptions: t.SpotVMOptions, SecurityProfile: t.SecurityProfile, AdditionalCapabilities: t.AdditionalCapabilities,
		Diagnostics: t.Diagnostics, VMExtensions: t.VMExtensions, DisableVMBootstrapExtension: t.DisableVMBootstrapExtension,

		ProviderID: spec.ProviderID, AdditionalTags: spec.AdditionalTags, Identity: spec.Identity, UserAssignedIdentities: spec.UserAssignedIdentities,
		SystemAssignedIdentityRole: spec.SystemAssignedIdentityRole, RoleAssignmentName: spec.RoleAssignmentName,
	}
	if len(t.NetworkInterfaces) == 0 {
		machine.AcceleratedNetworking = t.AcceleratedNetworking
	}
	return machine
}

// poolWording moves a machine's fields to where a pool has them.
var poolWording = func() *strings.Replacer {
	pairs := []string{"the Machine's", "the MachinePool's", "replace the machine", "replace the pool"}
	for field := range strings.FieldsSeq(`vmSize image osDisk dataDisks sshPublicKey networkInterfaces subnetName acceleratedNetworking
		spotVMOptions securityProfile diagnostics vmExtensions disableVMBootstrapExtension`) {
		pairs = append(pairs, "spec."+field, "spec.template."+field)
	}
	return strings.NewReplacer(pairs...)
}()

// poolDraft is a pool's plan under way: that of a machine about to be launched, whose VM is the scale set.
type poolDraft struct {
	*machineDraft
	pool PoolFacts
	set  *ScaleSet
}

func newPoolDraft(facts PoolFacts, seen converge.Observed) *poolDraft {
	o := facts.Object
	m := newMachineDraft(MachineFacts{
		Object:  &infrav1.AzureMachine{ObjectMeta: metav1.ObjectMeta{Name: o.Name, Annotations: o.Annotations}, Spec: MachineOfPool(o)},
		Cluster: facts.Cluster, Version: facts.Version, Defaults: facts.Defaults,
		EldestOnSubscription: facts.EldestOnSubscription,
	}, seen)
	m.wording, m.vm, m.launch = poolWording, ScaleSetID(m.place, o), &facts.Launch
	m.size, _ = facts.Launch.Catalog.Size(m.spec.VMSize) // checked if the model is to be written
	return &poolDraft{machineDraft: m, pool: facts, set: facts.ScaleSet}
}

func (p *poolDraft) flexible() bool {
	return p.pool.Object.Spec.OrchestrationMode == infrav1.OrchestrationModeFlexible
}

const (
	failureDomainsField = "the MachinePool's spec.failureDomains"
	// A scale set has two more tags of ours than a VM, and Azure adds to its name.
	mostScaleSetTags = mostMachineTags - 2
)

var scaleSetName = nameRule{resourceName.pattern, 58, resourceName.wording}

func (p *poolDraft) checkSpec() {
	spec := p.pool.Object.Spec
	p.checkName("metadata.name", p.vm.Name(), scaleSetName)
	if named, err := arm.ParseID(spec.ProviderID); err == nil && !named.Is(p.vm) {
		p.refuse("spec.providerID", "names %s in group %s, but this pool's scale set is %s in %s: restore it and template.osDisk.osType, or remove it",
			quote(named.Name()), quote(named.GroupName()), p.vm.Name(), quote(p.vm.GroupName()))
	}
	if spec.Location != "" && !strings.EqualFold(strings.ReplaceAll(spec.Location, " ", ""), p.place.Location) {
		p.refuse("spec.location", "is %s, but the cluster's network is in %s: use that, or leave location out", quote(spec.Location), p.place.Location)
	}
	if count := len(p.cluster.extra.overlaid(tags(spec.AdditionalTags))); count > mostScaleSetTags {
		p.refuse(tagsField, "makes %d tags with the cluster's: keep at most %d", count, mostScaleSetTags)
	}
	oneOf(&p.problems, "spec.orchestrationMode", spec.OrchestrationMode, "", infrav1.OrchestrationModeUniform, infrav1.OrchestrationModeFlexible)
	if p.set.Exists() && p.set.Flexible() != p.flexible() {
		p.refuse("spec.orchestrationMode", "is not that of the scale set, which cannot change it: restore it, or create another pool")
	}
	if p.flexible() && spec.Identity == infrav1.VMIdentitySystemAssigned {
		p.refuse("spec.identity", "is SystemAssigned, which a Flexible scale set cannot have: use UserAssigned, or the mode Uniform")
	}
	if count := spec.PlatformFaultDomainCount; count != nil {
		p.between("spec.platformFaultDomainCount", int(*count), 1, 5)
	}
	if minutes := spec.Template.TerminateNotificationTimeout; minutes != nil {
		p.between("spec.template.terminateNotificationTimeout", *minutes, 5, 15)
	}
	p.machineDraft.checkSpec()
}

// checkModel checks what matters only when the model is written, so that a pool that runs is never failed for it.
func (p *poolDraft) checkModel() {
	zones := p.pool.FailureDomains
	for _, zone := range zones {
		if !slices.Contains(p.launch.Catalog.Zones, zone) {
			p.refuse(failureDomainsField, "has %s, which is no zone of %s: use the cluster's failure domains", quote(zone), p.place.Location)
		}
	}
	if len(zones) == 0 {
		zones = []string{""}
	}
	for _, p.zone = range zones {
		p.checkLaunch()
	}
}

func (p *poolDraft) noteIdleFields() {
	p.machineDraft.noteIdleFields()
	spec, live := p.pool.Object.Spec, p.set.model
	if older := spec.Template.AcceleratedNetworking; older != nil && len(spec.Template.NetworkInterfaces) > 0 &&
		*older != *cmp.Or(spec.Template.NetworkInterfaces[0].AcceleratedNetworking, &p.size.AcceleratedNetworking) {
		p.note("spec.acceleratedNetworking", "has no effect beside networkInterfaces: move it to the first interface")
	}
	if valueOf(spec.ZoneBalance) && len(p.pool.FailureDomains) < 2 {
		p.note("spec.zoneBalance", "has no effect unless the MachinePool has two or more failure domains")
	}
	if p.set.Spot() && spec.Template.SpotVMOptions == nil {
		p.note("spec.spotVMOptions", "is unset, but a scale set of spot VMs stays one: restore it, or create another pool")
	}
	if len(p.zones()) > len(distinctSorted(p.pool.FailureDomains)) {
		p.note(failureDomainsField, "lacks some of the zones %s, and Azure cannot take one from a scale set: restore them, or create another pool", joined(live.Zones))
	}
	if unlike := p.set.otherImages(); len(unlike) > 0 {
		p.note("spec.image", "is not that of instance %s, which capaz found like that: delete its Machine to replace it", text.Few(unlike))
	}
}

func distinctSorted(values []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(values)))
}
