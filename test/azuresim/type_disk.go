package azuresim

import (
	"net/http"
	"strings"
)

// Disks are managed disks.
const Disks Type = "Microsoft.Compute/disks"

func init() { register(diskTypes) }

func diskTypes() []*resourceType {
	accepted := answer{status: http.StatusAccepted, state: stateUpdating, async: true, location: true, retryAfter: 2}
	return []*resourceType{{
		name: Disks, provider: compute, tracked: true, names: usualNames,
		protocol: protocol{create: accepted, update: accepted, remove: polledDelete(0)},
		defaults: Resource{
			"sku.name": "Standard_LRS", "properties.encryption.type": "EncryptionAtRestWithPlatformKey",
			"properties.networkAccessPolicy": "AllowAll", "properties.publicNetworkAccess": "Enabled",
			"properties.diskIOPSReadWrite": 500, "properties.diskMBpsReadWrite": 60,
		},
		generated: []string{"properties.uniqueId", "properties.timeCreated"},
		derived:   []string{"managedBy", "sku.tier", "properties.diskState", "properties.diskSizeBytes"},
		immutable: []immutable{{"zones", propertyChangeNotAllowed}},
		complete: func(w *write, r *resource, _ Resource) *Error {
			r.doc.setDefault("properties.uniqueId", w.newGUID())
			r.doc.setDefault("properties.timeCreated", timestamp(w.now))
			return nil
		},
		render: renderDisk,
		inUse:  diskAttached,
	}}
}

func diskAttached(disk, vm *resource) *Error {
	return notAllowed("Disk %s is attached to VM %s.", disk.name, vm.id)
}

func renderDisk(s *Simulator, r *resource, doc Resource, _ view) {
	tier, _, _ := strings.Cut(doc.Text("sku.name"), "_")
	doc.Set("sku.tier", tier)
	doc.Set("properties.diskSizeBytes", doc.number("properties.diskSizeGB")<<30)
	doc.Set("properties.diskState", "Unattached")
	for _, l := range s.usersOf(r) {
		doc["managedBy"] = l.user.id
		doc.Set("properties.diskState", "Attached")
	}
}

// propertyChangeNotAllowed is Compute's refusal of a change to a field.
func propertyChangeNotAllowed(_ *resource, path string) *Error {
	field := strings.TrimPrefix(path, "properties.")
	err := refusal(http.StatusConflict, "PropertyChangeNotAllowed", "Changing property '%s' is not allowed.", field)
	err.Target = field
	return err
}
