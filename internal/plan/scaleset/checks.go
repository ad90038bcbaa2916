package scaleset

import (
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
	"github.com/capaz-project/capaz/v2/internal/text"
)

const (
	// maxNameLength leaves room for what Azure adds to make the names of instances.
	maxNameLength = 58
	// maxTags is lower than a VM's, because a scale set also has the tags for its revision and its bootstrap data.
	maxTags = vm.MaxTags - 2
)

var failureDomainsPath = plan.Subject("the MachinePool's spec.failureDomains")

func (d *draft) checkSpec() {
	d.CheckName(plan.NamePath, d.ID.Name(), plan.ResourceName.UpTo(maxNameLength))
	if named, err := arm.ParseID(d.pool.ProviderID); err == nil && !named.Is(d.ID) {
		d.Refuse(d.SpecPath.Child("providerID"), "names %s in group %s, but this pool's scale set is %s in %s: "+
			"restore it and template.osDisk.osType, or remove it",
			plan.Quote(named.Name()), plan.Quote(named.GroupName()), d.ID.Name(), plan.Quote(d.ID.GroupName()))
	}
	location := d.pool.Location
	if location != "" && !strings.EqualFold(strings.ReplaceAll(location, " ", ""), d.Place.Location) {
		d.Refuse(d.SpecPath.Child("location"),
			"is %s, but the cluster's network is in %s: use that, or leave location out",
			plan.Quote(location), d.Place.Location)
	}
	if count := d.TagCount(); count > maxTags {
		d.Refuse(d.TagsPath(), "makes %d tags with the cluster's: keep at most %d", count, maxTags)
	}
	d.checkOrchestrationMode()
	if count := d.pool.PlatformFaultDomainCount; count != nil {
		d.Between(d.SpecPath.Child("platformFaultDomainCount"), int(*count), 1, 5)
	}
	if minutes := d.pool.Template.TerminateNotificationTimeout; minutes != nil {
		d.Between(d.TemplatePath.Child("terminateNotificationTimeout"), *minutes, 5, 15)
	}
	d.CheckHostName()
	d.CheckSpec()
}

func (d *draft) checkOrchestrationMode() {
	path := d.SpecPath.Child("orchestrationMode")
	plan.OneOf(d.Problems, path, d.pool.OrchestrationMode,
		"", infrav1.OrchestrationModeUniform, infrav1.OrchestrationModeFlexible)
	if d.live.Exists() && d.live.Flexible() != d.flexible() {
		d.Refuse(path, "is not that of the scale set, which cannot change it: restore it, or create another pool")
	}
	if d.flexible() && d.pool.Identity == infrav1.VMIdentitySystemAssigned {
		d.Refuse(d.SpecPath.Child("identity"),
			"is SystemAssigned, which a Flexible scale set cannot have: use UserAssigned, or the mode Uniform")
	}
}

// checkModel checks what matters only when the model is written, so that a running pool never fails for it.
func (d *draft) checkModel() {
	zones := d.facts.FailureDomains
	for _, zone := range zones {
		if !slices.Contains(d.Launch.Catalog.Zones, zone) {
			d.Refuse(failureDomainsPath, "has %s, which is no zone of %s: use the cluster's failure domains",
				plan.Quote(zone), d.Place.Location)
		}
	}
	if len(zones) == 0 {
		zones = []string{""}
	}
	d.CheckLaunch(zones...)
}

func (d *draft) noteIneffectiveFields() {
	d.NoteTagsAndIdentities()
	d.NoteIneffectiveFields()
	d.noteAcceleratedNetworking()
	if plan.ValueOf(d.pool.ZoneBalance) && len(d.facts.FailureDomains) < 2 {
		d.Note(d.SpecPath.Child("zoneBalance"), "has no effect unless the MachinePool has two or more failure domains")
	}
	if d.live.Spot() && d.Spec.SpotVMOptions == nil {
		d.Note(d.TemplatePath.Child("spotVMOptions"),
			"is unset, but a scale set of spot VMs stays one: restore it, or create another pool")
	}
	if len(d.zones()) > len(sortedSet(d.facts.FailureDomains)) {
		d.Note(failureDomainsPath, "lacks some of the zones %s, and Azure cannot take one from a scale set: "+
			"restore them, or create another pool", plan.JoinList(d.live.model.Zones))
	}
	if instances := d.live.withOtherImage(); len(instances) > 0 {
		d.Note(d.TemplatePath.Child("image"), "is not that of instance %s, which capaz found like that: "+
			"delete its Machine to replace it", text.Few(instances))
	}
}

func (d *draft) noteAcceleratedNetworking() {
	template := d.pool.Template
	if template.AcceleratedNetworking == nil || len(template.NetworkInterfaces) == 0 {
		return
	}
	inEffect := ptr.Deref(template.NetworkInterfaces[0].AcceleratedNetworking, d.Size.AcceleratedNetworking)
	if *template.AcceleratedNetworking != inEffect {
		d.Note(d.TemplatePath.Child("acceleratedNetworking"),
			"has no effect beside networkInterfaces: move it to the first interface")
	}
}
