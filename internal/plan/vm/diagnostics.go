package vm

import (
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const maxStorageURILength = 1024

// Diagnostics is the model of the boot diagnostics, which are on by default.
func (p *Planner) Diagnostics() *armcompute.DiagnosticsProfile {
	stated := plan.ValueOf(p.Spec.Diagnostics).Boot
	if stated == nil && p.Launch == nil {
		return nil
	}
	boot := plan.ValueOf(stated)
	return &armcompute.DiagnosticsProfile{BootDiagnostics: &armcompute.BootDiagnostics{
		Enabled:    new(boot.StorageAccountType != infrav1.BootDiagnosticsDisabled),
		StorageURI: plan.Optional(plan.ValueOf(boot.UserManaged).StorageAccountURI),
	}}
}

func (p *Planner) checkDiagnostics() {
	boot := plan.ValueOf(p.Spec.Diagnostics).Boot
	if boot == nil {
		return
	}
	path := p.TemplatePath.Child("diagnostics", "boot")
	plan.OneOf(p.Problems, path.Child("storageAccountType"), boot.StorageAccountType,
		infrav1.BootDiagnosticsManaged, infrav1.BootDiagnosticsUserManaged, infrav1.BootDiagnosticsDisabled)
	if (boot.StorageAccountType == infrav1.BootDiagnosticsUserManaged) != (boot.UserManaged != nil) {
		p.Refuse(path.Child("userManaged"), "and storageAccountType: UserManaged go together: set both or neither")
	}
	if boot.UserManaged == nil {
		return
	}
	uri := boot.UserManaged.StorageAccountURI
	if !strings.HasPrefix(uri, "https://") || len(uri) > maxStorageURILength {
		p.Refuse(path.Child("userManaged", "storageAccountURI"),
			"is not a blob endpoint: use an https:// address of at most %d characters", maxStorageURILength)
	}
}
