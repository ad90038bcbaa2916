package plan

import (
	"regexp"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/converge"
)

const (
	extensionsField = "spec.vmExtensions"

	// A bootstrap provider writes this file when a node has joined. The checks wait five minutes for it.
	bootstrapSentinel = "/run/cluster-api/bootstrap-success.complete"
	linuxCheck        = `n=0; until [ -f ` + bootstrapSentinel + ` ]; do n=$((n+1)); ` +
		`if [ $n -ge 60 ]; then echo "bootstrap did not finish in five minutes: see the boot log"; exit 1; fi; sleep 5; done`
	windowsCheck = `powershell.exe -Command "foreach ($n in 1..60) { if (Test-Path '` + bootstrapSentinel + `') { exit 0 }; Start-Sleep -Seconds 5 }; exit -2"`
)

// arm64Size matches the p that marks an Arm size, as in Standard_D2ps_v5, for when there is no catalog.
var arm64Size = regexp.MustCompile(`^Standard_[A-Z]+[-\d]+[a-z]*p`)

func (m *machineDraft) addExtensions() {
	var installed []arm.ID
	for _, spec := range m.spec.VMExtensions {
		installed = append(installed, m.addExtension(spec, nil))
	}
	if m.checksBootstrap() {
		check := m.bootstrapCheck()
		found := properties[liveExtension](m.draft, m.vm.Child(arm.VMExtensions, check.Name)).TypeHandlerVersion
		check.Version = m.settle("bootstrapExtension", found, check.Version)
		// Last, since a VM runs one extension at a time and bootstrapping may need the others.
		m.addExtension(check, installed)
	}
}

func (m *machineDraft) checksBootstrap() bool {
	const field = "spec.disableVMBootstrapExtension"
	switch disabled := m.spec.DisableVMBootstrapExtension; {
	case disabled == nil || *disabled:
	case m.spec.DisableExtensionOperations:
		m.note(field, "has no effect while disableExtensionOperations is true")
	case m.place.Cloud != arm.Public.Name:
		m.note(field, "has no effect: the extension exists only in the public cloud")
	default:
		return true
	}
	return false
}

func (m *machineDraft) bootstrapCheck() infrav1.VMExtension {
	name, command, version := "CAPZ.Linux.Bootstrapping", linuxCheck, "1.0"
	if isWindows(m.spec) {
		name, command = "CAPZ.Windows.Bootstrapping", windowsCheck
	} else if strings.EqualFold(m.size.Architecture, "Arm64") || m.size.Architecture == "" && arm64Size.MatchString(m.spec.VMSize) {
		version = "1.1"
	}
	return infrav1.VMExtension{
		Name: name, Publisher: "Microsoft.Azure.ContainerUpstream", Version: version,
		ProtectedSettings: map[string]string{"commandToExecute": command},
	}
}

func (m *machineDraft) addExtension(spec infrav1.VMExtension, after []arm.ID) arm.ID {
	want := &armcompute.VirtualMachineExtensionProperties{Publisher: &spec.Publisher, Type: &spec.Name, TypeHandlerVersion: &spec.Version}
	want.Settings, want.ProtectedSettings = settings(spec.Settings), settings(spec.ProtectedSettings)
	id := m.vm.Child(arm.VMExtensions, spec.Name)
	m.add(converge.Resource{ID: id, After: after, Want: armcompute.VirtualMachineExtension{Location: &m.place.Location, Properties: want}})
	return id
}

// settings is nil for an empty map, so that the request leaves it out.
func settings(values map[string]string) any {
	if len(values) == 0 {
		return nil
	}
	return values
}

func (m *machineDraft) checkExtensions() {
	m.atMost(extensionsField, len(m.spec.VMExtensions), mostListed)
	if m.spec.DisableExtensionOperations && len(m.spec.VMExtensions) > 0 {
		m.refuse(extensionsField, "cannot be installed: remove it, or set disableExtensionOperations to false")
	}
	distinct := m.distinct()
	for i, spec := range m.spec.VMExtensions {
		field := item(extensionsField, i)
		m.checkName(field+".name", spec.Name, resourceName)
		distinct(field+".name", spec.Name)
		m.required(field+".publisher", spec.Publisher)
		m.required(field+".version", spec.Version)
		m.atMost(field+".settings", len(spec.Settings), mostListed)
		m.atMost(field+".protectedSettings", len(spec.ProtectedSettings), mostListed)
	}
}
