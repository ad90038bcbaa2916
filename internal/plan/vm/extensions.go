package vm

import (
	"regexp"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	// A bootstrap provider writes this file when a node has joined. The checks wait five minutes for it.
	bootstrapSentinel = "/run/cluster-api/bootstrap-success.complete"

	linuxCheck = `n=0; until [ -f ` + bootstrapSentinel + ` ]; do n=$((n+1)); ` +
		`if [ $n -ge 60 ]; then echo "bootstrap did not finish in five minutes: see the boot log"; exit 1; fi; ` +
		`sleep 5; done`
	windowsCheck = `powershell.exe -Command "foreach ($n in 1..60) { ` +
		`if (Test-Path '` + bootstrapSentinel + `') { exit 0 }; Start-Sleep -Seconds 5 }; exit -2"`
)

// arm64Size matches the p that marks an Arm size, as in Standard_D2ps_v5. It serves when the catalog has not been read.
var arm64Size = regexp.MustCompile(`^Standard_[A-Z]+[-\d]+[a-z]*p`)

// BootstrapExtension returns the extension that fails a VM whose node does not join, or nil if the spec does not ask
// for it, lists it itself, or it cannot be installed.
func (p *Planner) BootstrapExtension() *infrav1.VMExtension {
	path := p.TemplatePath.Child("disableVMBootstrapExtension")
	switch disabled := p.Spec.DisableVMBootstrapExtension; {
	case disabled == nil || *disabled:
		return nil
	case p.Spec.DisableExtensionOperations:
		p.Note(path, "has no effect while disableExtensionOperations is true")
		return nil
	case p.Place.Cloud != arm.Public.Name:
		p.Note(path, "has no effect: the extension exists only in the public cloud")
		return nil
	}
	extension := &infrav1.VMExtension{
		Name:              "CAPZ.Linux.Bootstrapping",
		Publisher:         "Microsoft.Azure.ContainerUpstream",
		Version:           "1.0",
		ProtectedSettings: map[string]string{"commandToExecute": linuxCheck},
	}
	switch {
	case p.Spec.IsWindows():
		extension.Name = "CAPZ.Windows.Bootstrapping"
		extension.ProtectedSettings["commandToExecute"] = windowsCheck
	case p.isArm64():
		extension.Version = "1.1"
	}
	for i, stated := range p.Spec.VMExtensions {
		if strings.EqualFold(stated.Name, extension.Name) {
			p.Note(path, "has no effect: %s has the extension's name", p.TemplatePath.Child("vmExtensions").Index(i))
			return nil
		}
	}
	return extension
}

func (p *Planner) isArm64() bool {
	if p.Size.Architecture == "" {
		return arm64Size.MatchString(p.Spec.VMSize)
	}
	return strings.EqualFold(p.Size.Architecture, "Arm64")
}

// ExtensionSettings is nil for an empty map, so that the request leaves the settings out.
func ExtensionSettings(values map[string]string) any {
	if len(values) == 0 {
		return nil
	}
	return values
}

func (p *Planner) checkExtensions() {
	list := p.TemplatePath.Child("vmExtensions")
	p.AtMost(list, len(p.Spec.VMExtensions), plan.MaxListLength)
	if p.Spec.DisableExtensionOperations && len(p.Spec.VMExtensions) > 0 {
		p.Refuse(list, "cannot be installed: remove it, or set disableExtensionOperations to false")
	}
	distinct := p.Distinct()
	for i, spec := range p.Spec.VMExtensions {
		path := list.Index(i)
		p.CheckName(path.Child("name"), spec.Name, plan.ResourceName)
		distinct(path.Child("name"), spec.Name)
		p.Required(path.Child("publisher"), spec.Publisher)
		p.Required(path.Child("version"), spec.Version)
		p.AtMost(path.Child("settings"), len(spec.Settings), plan.MaxListLength)
		p.AtMost(path.Child("protectedSettings"), len(spec.ProtectedSettings), plan.MaxListLength)
	}
}
