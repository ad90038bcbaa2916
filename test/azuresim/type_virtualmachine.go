package azuresim

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
)

// VirtualMachines are VMs, including those of Flexible scale sets.
const VirtualMachines Type = "Microsoft.Compute/virtualMachines"

const (
	vmSizePath = "properties.hardwareProfile.vmSize"
	vmNICs     = "properties.networkProfile.networkInterfaces"
	vmImage    = "properties.storageProfile.imageReference"
	osDisk     = "properties.storageProfile.osDisk"
	dataDisks  = "properties.storageProfile.dataDisks"
	osProfile  = "properties.osProfile"
	customData = osProfile + ".customData"
	password   = osProfile + ".adminPassword"
)

func init() { register(virtualMachineTypes) }

func virtualMachineTypes() []*resourceType {
	var fixed []immutable
	for _, path := range []string{
		"zones", "plan", vmImage, osDisk + ".name", osProfile + ".computerName", osProfile + ".adminUsername",
		osProfile + ".linuxConfiguration.ssh.publicKeys", "properties.availabilitySet.id", "properties.priority",
	} {
		fixed = append(fixed, immutable{path, propertyChangeNotAllowed})
	}
	return []*resourceType{{
		name: VirtualMachines, provider: compute, tracked: true, names: namesOf(1, 64),
		protocol: protocol{
			create: answer{status: http.StatusCreated, state: stateCreating, async: true, retryAfter: 10},
			update: answer{status: http.StatusOK, state: stateUpdating, async: true},
			remove: polledDelete(10),
		},
		defaults:  Resource{dataDisks: []any{}},
		generated: []string{"properties.vmId", "properties.timeCreated"},
		derived:   []string{"resources", "properties.instanceView"},
		writeOnly: []string{customData, password},
		immutable: fixed,
		references: []reference{
			{path: vmNICs, target: NetworkInterfaces, back: shownAs("virtualMachine"), taken: nicInUse},
			{path: osDisk + ".managedDisk", target: Disks, taken: diskAttached},
			{path: dataDisks + ".managedDisk", target: Disks, taken: diskAttached},
			{
				path:   "properties.availabilitySet",
				target: AvailabilitySets,
				back:   backReference{path: "properties.virtualMachines", shout: true},
			},
			{path: "properties.virtualMachineScaleSet", target: ScaleSets, weak: true},
		},
		complete:  completeVM,
		check:     checkVM,
		carryOut:  joinScaleSet,
		succeeded: powerOn,
		render:    renderVM,
		deleting:  leaveScaleSetWith,
		removed: func(s *Simulator, r *resource, by author) {
			releaseAttachments(s, r, by)
			s.leaveScaleSet(r)
		},
		etag: computeETag,
	}}
}

func computeETag(_ *Simulator, r *resource, v view) string {
	if v.apiVersion < "2023-09-01" {
		return ""
	}
	return fmt.Sprintf(`"%d"`, r.revision)
}

func powerOn(_ *Simulator, r *resource) {
	r.power = cmp.Or(r.power, Running)
}

func resolveImage(vm Resource) {
	if image := vm.object(vmImage); image.Text("version") != "" {
		image.setDefault("exactVersion", strings.Replace(image.Text("version"), "latest", "1.0.0", 1))
	}
}

func completeVM(w *write, r *resource, old Resource) *Error {
	vm := r.doc
	vm.setDefault("properties.vmId", w.newGUID())
	vm.setDefault("properties.timeCreated", timestamp(w.now))
	// Unlike Network, Compute keeps these when an update leaves them out.
	for _, path := range []string{vmImage, osDisk, osProfile} {
		vm.setDefault(path, old.At(path))
		if given := vm.object(path); given != nil {
			given.fillFrom(old.object(path))
		}
	}
	for _, path := range []string{"zones", "identity", "properties.priority", "properties.virtualMachineScaleSet"} {
		vm.setDefault(path, old.At(path))
	}
	resolveImage(vm)
	windows := vm.is(osDisk+".osType", "Windows") || vm.At(osProfile+".windowsConfiguration") != nil ||
		strings.Contains(vm.Text(vmImage+".offer"), "Windows")
	completeOSProfile(vm.object(osProfile), windows)
	// A test's write is never refused, so the disks are completed although the identity has failed.
	identityErr := w.completeIdentity(r, old)
	disksErr := w.completeDisks(r, old, windows)
	return firstRefusal(identityErr, disksErr)
}

func completeOSProfile(profile Resource, windows bool) {
	if profile == nil {
		return
	}
	name := "linuxConfiguration"
	defaults := Resource{"disablePasswordAuthentication": false, "patchSettings": Resource{"patchMode": "ImageDefault"}}
	if windows {
		name, defaults = "windowsConfiguration", Resource{
			"enableAutomaticUpdates":       true,
			"enableVMAgentPlatformUpdates": true,
			"patchSettings":                Resource{"patchMode": "AutomaticByOS"},
		}
	}
	defaults = defaults.clone()
	defaults.Set("provisionVMAgent", true)
	defaults.Set("patchSettings.assessmentMode", "ImageDefault")
	profile.fillFrom(Resource{
		name:                          defaults,
		"secrets":                     []any{},
		"allowExtensionOperations":    true,
		"requireGuestProvisionSignal": true,
	}.clone())
}

func (w *write) completeIdentity(r *resource, old Resource) *Error {
	identity := r.doc.object("identity")
	if identity == nil || identity.is("type", "None") {
		delete(r.doc, "identity")
		return nil
	}
	kinds := key(identity.Text("type"))
	assigned := identity.object("userAssignedIdentities")
	if w.by == byRequest {
		delete(identity, "principalId")
		delete(identity, "tenantId")
	}
	if strings.Contains(kinds, "systemassigned") {
		identity.setDefault("principalId", old.At("identity.principalId"))
		if identity["principalId"] == nil {
			identity["principalId"] = w.newPrincipalID()
		}
		identity.setDefault("tenantId", w.tenantOf(r.subscription))
	}
	if strings.Contains(kinds, "userassigned") != (len(assigned) > 0) {
		return invalidParameter("identity",
			"The identity type '%s' does not go with the userAssignedIdentities given.", identity.Text("type"))
	}
	for id := range assigned {
		found := w.find(id)
		if found != nil && found.typ == UserAssignedIdentities {
			assigned[id] = map[string]any{
				"principalId": found.doc.At("properties.principalId"), "clientId": found.doc.At("properties.clientId"),
			}
		} else if old.object("identity.userAssignedIdentities")[id] == nil {
			return gatewayError(http.StatusBadRequest, "FailedIdentityOperation",
				"Identity operation for resource '%s' failed with "+
					"error 'Failed to perform resource identity operation. Status: 'NotFound'. "+
					"The identity '%s' was not found.'.", r.id, id)
		}
	}
	return nil
}

// completeDisks fills in the VM's disks and creates those that it does not attach.
func (w *write) completeDisks(r *resource, old Resource, windows bool) *Error {
	vm := r.doc
	osType := "Linux"
	size := 30
	if windows {
		osType = "Windows"
		size = 127
	}
	suffix := strings.ReplaceAll(vm.Text("properties.vmId"), "-", "")
	if w.by == byTest && vm.At(osDisk) == nil {
		return nil
	}
	vm.setDefault(osDisk+".createOption", "FromImage")
	system := vm.object(osDisk)
	if system.At("diffDiskSettings") != nil {
		system.fillFrom(Resource{"caching": "ReadOnly", "deleteOption": "Delete"})
	}
	system.fillFrom(Resource{
		"name": r.name + "_OsDisk_1_" + suffix, "osType": osType, "diskSizeGB": size, "caching": "ReadWrite",
	})
	for _, disk := range vm.Items(dataDisks) {
		for _, before := range old.Items(dataDisks) {
			if before.number("lun") == disk.number("lun") && (disk.Name() == "" || before.is("name", disk.Name())) {
				disk.fillFrom(before)
			}
		}
		disk.fillFrom(Resource{
			"name":         fmt.Sprintf("%s_disk%d_%s", r.name, disk.number("lun")+2, suffix),
			"caching":      "None",
			"toBeDetached": false,
		})
	}
	storage := "Standard_LRS"
	if size, _ := w.vmSize(vm.Text(vmSizePath)); size.has("PremiumIO") {
		storage = "Premium_LRS"
	}
	for _, disk := range append(vm.Items(dataDisks), system) {
		disk.fillFrom(Resource{"deleteOption": "Detach", "managedDisk": map[string]any{"storageAccountType": storage}})
		if err := w.createDisk(r, disk); err != nil {
			return err
		}
	}
	return nil
}

// createDisk makes no resource for an ephemeral disk.
func (w *write) createDisk(vm *resource, disk Resource) *Error {
	id := cmp.Or(disk.Text("managedDisk.id"), Disks.ID(vm.parent, disk.Name()))
	a, ok := parseAddress(id)
	switch exists := w.find(id) != nil; {
	case disk.At("diffDiskSettings") != nil, exists && disk.Text("managedDisk.id") != "":
		return nil
	case !ok || !a.typ.is(Disks) || !usualNames.MatchString(a.name) || disk.object("managedDisk") == nil:
		return invalidParameter("disk.name", "The disk name '%s' is invalid.", disk.Name())
	case exists && w.by == byRequest:
		return refusal(http.StatusConflict, "ConflictingUserInput",
			"Disk %s already exists in resource group %s. Only CreateOption.Attach is supported.",
			a.name, strings.ToUpper(a.group))
	case !exists && w.find(a.parent) != nil:
		doc := Resource{
			"location": vm.doc["location"],
			"zones":    vm.doc["zones"],
			"sku":      Resource{"name": disk.At("managedDisk.storageAccountType")},
			"properties": Resource{
				"osType":       disk["osType"],
				"diskSizeGB":   disk["diskSizeGB"],
				"creationData": Resource{"createOption": disk["createOption"]},
			},
		}
		if !w.options.Variants.UntaggedDisks {
			doc["tags"] = vm.doc["tags"]
		}
		if err := w.place(a, doc.clone()); err != nil {
			return err
		}
	}
	disk.Set("managedDisk.id", id)
	return nil
}

func renderVM(s *Simulator, r *resource, doc Resource, v view) {
	state, _ := s.vmState(r)
	doc.Set("properties.provisioningState", state)
	for _, extension := range s.childrenOf(r.id, VMExtensions) {
		doc.Append("resources", s.render(extension, v))
	}
	if v.instanceView {
		doc.Set("properties.instanceView", s.instanceView(r))
	}
	if v.firstReply && state == stateCreating {
		for _, disk := range append(doc.Items(dataDisks), doc.object(osDisk)) {
			if !disk.is("createOption", "Attach") {
				disk.Remove("managedDisk.id")
			}
			if strings.HasPrefix(disk.Name(), r.name+"_OsDisk_1_") {
				disk.Remove("name")
			}
		}
	}
}

// attachment is a disk or NIC of a VM, and the object that holds its deleteOption.
type attachment struct {
	id      string
	options Resource
}

func attachmentsOf(vm Resource) []attachment {
	var found []attachment
	for _, disk := range append(vm.Items(osDisk), vm.Items(dataDisks)...) {
		found = append(found, attachment{disk.Text("managedDisk.id"), disk})
	}
	for _, nic := range vm.Items(vmNICs) {
		found = append(found, attachment{nic.ID(), nic.object("properties")})
	}
	return found
}

func releaseAttachments(s *Simulator, vm *resource, by author) {
	for _, each := range attachmentsOf(vm.doc) {
		if each.options.is("deleteOption", "Delete") {
			s.deleteAttached(each.id, by)
		} else if r := s.find(each.id); r != nil && r.typ == NetworkInterfaces &&
			(vm.power == "" || s.options.Variants.HoldEveryNIC) {
			r.reservedFor = vm.id
			r.reservedUntil = s.now.Add(s.options.NICHold)
		}
	}
}

// deleteAttached deletes what deleteOption ties to something that has just gone.
func (s *Simulator) deleteAttached(id string, by author) {
	r := s.find(id)
	lag := s.options.Variants.DeleteOptionLag
	switch {
	case r == nil:
	case lag == 0:
		s.remove(r, by)
	default:
		op := s.newDeletion(nil, r, by)
		op.due = s.now.Add(lag)
		s.start(op, stateDeleting)
	}
}
