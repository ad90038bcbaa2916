package vm

import (
	"encoding/base64"
	"strings"

	"golang.org/x/crypto/ssh"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

// AllTemplates takes the place of a VM's ID in the placeholder key of a template. All templates get the same key,
// because the topology controller replaces the machines of a clone that differs from its class.
const AllTemplates arm.ID = "templates"

// isStoredDefaultKey recognizes the keys that are stored in a spec whose user gave none. CAPZ generates an RSA key with
// no comment, and a handback writes a placeholder.
func isStoredDefaultKey(encoded string, id arm.ID) bool {
	key := plan.DecodeSSHKey(encoded)
	words := strings.Fields(key)
	generated := len(words) == 2 && words[0] == ssh.KeyAlgoRSA
	return generated || key == PlaceholderKey(id) || key == PlaceholderKey(AllTemplates)
}

// The Fill methods write through the pointers and slices of a Spec, so they need the Spec of a deep copy.

// FillTemplateDefaults writes out the defaults that CAPZ stores in templates, machines and pools alike.
func (s *Spec) FillTemplateDefaults(id arm.ID, pinned map[string]string) {
	plan.Fill(&s.SSHPublicKey, base64.StdEncoding.EncodeToString([]byte(PlaceholderKey(id))))
	plan.Fill(&s.OSDisk.CachingType, infrav1.CachingTypeNone)
	for i, lun := range s.luns() {
		s.DataDisks[i].Lun = &lun
	}
	s.NetworkInterfaces = s.Interfaces(pinned)
	s.SubnetName = ""
	s.AcceleratedNetworking = nil
	for i := range s.NetworkInterfaces {
		plan.Fill(&s.NetworkInterfaces[i].SubnetName, pinned[subnetPin(i)])
		plan.Fill(&s.NetworkInterfaces[i].PrivateIPConfigs, 1)
	}
}

// FillDataDiskCaching writes out the caching of data disks, for which a pool has no default.
func (s *Spec) FillDataDiskCaching() {
	for i, disk := range s.DataDisks {
		s.DataDisks[i].CachingType = cachingOf(disk)
	}
}

// FillObjectDefaults writes out the defaults that CAPZ stores in machines and pools, but not in templates.
func (s *Spec) FillObjectDefaults(r *record.Record) {
	plan.Fill(&s.Diagnostics, &infrav1.Diagnostics{})
	plan.Fill(&s.Diagnostics.Boot, &infrav1.BootDiagnostics{StorageAccountType: infrav1.BootDiagnosticsManaged})
	if s.SpotVMOptions != nil {
		s.SpotVMOptions.EvictionPolicy = s.evictionPolicy()
	}
	if s.Identity != infrav1.VMIdentitySystemAssigned {
		return
	}
	explicit := plan.ValueOf(s.SystemAssignedIdentityRole)
	plan.Fill(&explicit.Name, s.RoleAssignmentName)
	plan.Fill(&explicit.Scope, r.Defaults()[roleScopePin])
	plan.Fill(&explicit.DefinitionID, r.Defaults()[roleDefinitionPin])
	for _, entry := range r.Entries() {
		if entry.ID.Is(arm.ID(explicit.Scope).Child(arm.RoleAssignments, entry.ID.Name())) {
			plan.Fill(&explicit.Name, entry.ID.Name())
		}
	}
	s.SystemAssignedIdentityRole = &explicit
	s.RoleAssignmentName = ""
}
