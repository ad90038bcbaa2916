package vm

import (
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/cluster"
)

// WindowsName is the rule for the host name of a Windows VM.
var WindowsName = plan.NameRule{
	Pattern:     regexp.MustCompile(`^[0-9]*[-a-zA-Z][-a-zA-Z0-9]*$`),
	MaxLength:   15,
	Description: "letters, digits and -, not only digits",
}

// Terms are how messages speak of the object that is planned.
type Terms struct {
	// SpecPath has the fields for tags, identities and the role. TemplatePath has the other fields of a Spec.
	SpecPath, TemplatePath *field.Path
	// Owner is the kind that owns the object, such as Machine.
	Owner string
	// Noun is what users call the object, such as machine.
	Noun string
}

// Planner adds to the draft of a machine or a pool what the two have in common.
type Planner struct {
	*plan.Draft
	Terms

	// ID is that of the VM or the scale set.
	ID      arm.ID
	Spec    Spec
	Network *cluster.Network
	Role    infrav1.SubnetRole
	// Version is the Kubernetes version, and Annotations are the object's. Together they select the default image.
	Version     string
	Annotations map[string]string
	// OldestOnSubscription is set if the cluster's oldest machine or pool has its default role on the subscription.
	OldestOnSubscription bool

	// LiveIdentity is that of the VM or the scale set in Azure.
	LiveIdentity LiveIdentity
	// Launch and Size are set if the plan describes new VMs. Otherwise the models have only what the spec states, so
	// that a VM that exists is not compared with defaults that it may not have been created with.
	Launch *Launch
	Size   arm.Size
}

// CheckHostName checks the name of the VM or the scale set as a Windows host name.
func (p *Planner) CheckHostName() {
	if p.Spec.IsWindows() {
		p.CheckName(plan.NamePath, p.ID.Name(), WindowsName)
	}
}

// CheckSpec checks all of the Spec that can be checked without Azure.
func (p *Planner) CheckSpec() {
	p.Required(p.TemplatePath.Child("vmSize"), p.Spec.VMSize)
	p.CheckTags(p.TagsPath(), plan.Tags(p.Spec.AdditionalTags), p.Network.ClusterName, MaxTags)
	p.checkImage()
	p.CheckSSHKey(p.TemplatePath.Child("sshPublicKey"), p.Spec.SSHPublicKey)
	p.checkOSDisk()
	p.checkDataDisks()
	p.checkSecurityProfile()
	p.checkIdentity()
	p.checkRole()
	p.checkInterfaces()
	p.checkExtensions()
	p.checkSpot()
	p.checkDiagnostics()
}

// NoteTagsAndIdentities names the tags and identities of the Spec that the VM or the scale set does not get.
func (p *Planner) NoteTagsAndIdentities() {
	p.NoteReplacedTags(p.TagsPath(), plan.Tags(p.Spec.AdditionalTags))
	p.noteMissingIdentities()
}

// NoteIneffectiveFields names the other fields of the Spec that have no effect.
func (p *Planner) NoteIneffectiveFields() {
	p.noteRoleName()
	p.noteOSType()
	p.noteSSHKey()
	p.noteDataDisks()
}
