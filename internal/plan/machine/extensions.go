package machine

import (
	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	"github.com/capaz-project/capaz/v2/internal/plan"
	"github.com/capaz-project/capaz/v2/internal/plan/vm"
)

type liveExtension struct{ TypeHandlerVersion string }

func (d *draft) addExtensions() {
	var stated []arm.ID
	for _, spec := range d.Spec.VMExtensions {
		stated = append(stated, d.addExtension(spec, nil))
	}
	bootstrap := d.BootstrapExtension()
	if bootstrap == nil {
		return
	}
	live := plan.Properties[liveExtension](d.Draft, d.ID.Child(arm.VMExtensions, bootstrap.Name))
	bootstrap.Version = d.Pin("bootstrapExtension", live.TypeHandlerVersion, bootstrap.Version)
	// It comes last, because a VM runs one extension at a time and bootstrapping may need the others.
	d.addExtension(*bootstrap, stated)
}

func (d *draft) addExtension(spec infrav1.VMExtension, after []arm.ID) arm.ID {
	id := d.ID.Child(arm.VMExtensions, spec.Name)
	d.Add(graph.Resource{ID: id, After: after, Want: armcompute.VirtualMachineExtension{
		Location: &d.Place.Location,
		Properties: &armcompute.VirtualMachineExtensionProperties{
			Publisher:          &spec.Publisher,
			Type:               &spec.Name,
			TypeHandlerVersion: &spec.Version,
			Settings:           vm.ExtensionSettings(spec.Settings),
			ProtectedSettings:  vm.ExtensionSettings(spec.ProtectedSettings),
		},
	}})
	return id
}
