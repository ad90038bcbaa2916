package azuresim

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
)

// maxCustomData is the length of 64 KiB, less one byte, in base64.
const maxCustomData = 87380

const premiumV2 = "PremiumV2_LRS"

func checkVM(w *write, r *resource, old Resource) *Error {
	size, err := w.checkSize(r, r.doc.Text(vmSizePath), old.Text(vmSizePath))
	if err != nil {
		return err
	}
	return firstRefusal(w.checkPlacement(r), w.checkOSProfile(r, old), w.checkVMNICs(r, size),
		checkVMDisks(r.doc, size), checkVMSecurity(r.doc, size))
}

// checkSize looks up the size of a VM or scale set, which must be on offer in its zones if it is a new one.
func (w *write) checkSize(r *resource, name, before string) (VMSize, *Error) {
	size, known := w.vmSize(name)
	if !known {
		return size, invalidParameter("vmSize", "The value %s provided for the VM size is not valid.", name)
	}
	location := w.locationOf(r)
	outside := func(zone string) bool { return !slices.Contains(size.usableZones(location), zone) }
	if !strings.EqualFold(name, before) && (size.Restricted || slices.ContainsFunc(r.doc.texts("zones"), outside)) {
		return size, skuNotAvailable(name, location)
	}
	return size, nil
}

func (w *write) checkPlacement(r *resource) *Error {
	set := w.find(r.doc.Text("properties.availabilitySet.id"))
	zones := r.doc.list("zones")
	switch {
	case len(zones) > 1:
		return invalidParameter("zones", "A virtual machine can be in one availability zone only.")
	case set == nil:
		return nil
	case len(zones) > 0:
		return invalidParameter("availabilitySet",
			"A virtual machine cannot have both an availability zone and an availability set.")
	case r.doc.is("properties.priority", "Spot"):
		return notAllowed("Azure Spot Virtual Machine is not supported in Availability Set.")
	case !set.doc.is("sku.name", "Aligned"):
		return notAllowed(
			"Addition of a VM with managed disks to non-managed Availability Set is not supported. Please create an "+
				"Availability Set with the sku 'Aligned' in place of '%s'.", set.name)
	}
	return nil
}

func (w *write) checkOSProfile(r *resource, old Resource) *Error {
	data, _ := r.hidden[customData].(string)
	if old != nil {
		if w.hiddenChanged(r, customData) {
			return propertyChangeNotAllowed(r, "customData")
		}
		return nil
	}
	profile := r.doc.object(osProfile)
	longest := 64
	windows := r.doc.is(osDisk+".osType", "Windows")
	if windows {
		longest = 15
	}
	_, encodingErr := base64.StdEncoding.DecodeString(data)
	switch name := profile.Text("computerName"); {
	case r.doc.is(osDisk+".createOption", "Attach"):
		return nil
	case len(r.doc.object(vmImage)) == 0:
		return invalidParameter("imageReference", "Required parameter 'imageReference' is missing (null).")
	case profile.Text("adminUsername") == "":
		return invalidParameter("adminUsername", "Required parameter 'adminUsername' is missing (null).")
	case name == "" || len(name) > longest:
		return invalidParameter("computerName",
			"The computer name cannot be empty or more than %d characters long.", longest)
	case encodingErr != nil || len(data) > maxCustomData:
		return invalidParameter("customData",
			"Custom data in OSProfile must be in Base64 encoding and with a maximum length of %d characters.",
			maxCustomData)
	case r.hidden[password] != nil:
		return nil
	case windows || !profile.flag("linuxConfiguration.disablePasswordAuthentication"):
		return invalidParameter("adminPassword", "Required parameter 'adminPassword' is missing (null).")
	case profile.Text("linuxConfiguration.ssh.publicKeys.0.keyData") == "":
		return invalidParameter("linuxConfiguration",
			"Authentication using either SSH or by user name and password must be enabled in Linux profile.")
	}
	return nil
}

func (w *write) checkVMNICs(r *resource, size VMSize) *Error {
	nics := r.doc.Items(vmNICs)
	primaries := 0
	for _, each := range nics {
		nic := w.find(each.ID())
		if nic == nil {
			return invalidParameter("networkInterface.id", "Required parameter 'id' is missing (null).")
		}
		if err := w.checkNICFree(nic, r.id); err != nil {
			return err
		}
		if nic.doc.flag("properties.enableAcceleratedNetworking") && !size.has("AcceleratedNetworkingEnabled") {
			return noAcceleratedNetworking(r, size)
		}
		if each.flag("properties.primary") {
			primaries++
		}
	}
	return checkNICCount(r, size, len(nics), primaries)
}

func noAcceleratedNetworking(r *resource, size VMSize) *Error {
	return networkError("VMSizeIsNotPermittedToEnableAcceleratedNetworking",
		"VM %s has size %s, which is not compatible "+
			"with enabling Accelerated Networking on network interface(s) on the VM.", r.id, size.Name)
}

func checkNICCount(r *resource, size VMSize, nics, primaries int) *Error {
	switch most := size.count("MaxNetworkInterfaces"); {
	case nics == 0:
		return invalidParameter("networkProfile",
			"Virtual machine %s must have at least one network interface.", r.name)
	case nics > most:
		return networkError("NetworkInterfaceCountExceeded",
			"The number of network interfaces for virtual machine %s exceeds the maximum of %d allowed for size %s.",
			r.name, most, size.Name)
	case nics > 1 && primaries != 1:
		return networkError("VirtualMachineMustHaveOneNetworkInterfaceAsPrimary",
			"Virtual machine %s must have one network interface set as the primary.", r.name)
	}
	return nil
}

func checkVMDisks(vm Resource, size VMSize) *Error {
	if vm.At(osDisk+".diffDiskSettings") != nil {
		if !size.has("EphemeralOSDiskSupported") {
			return refusal(http.StatusBadRequest, "NotSupported",
				"Ephemeral OS disk is not supported for VM size %s.", size.Name)
		}
		if !vm.is(osDisk+".caching", "ReadOnly") {
			return invalidParameter("osDisk.caching", "Ephemeral OS disk is supported with caching ReadOnly only.")
		}
	}
	if vm.is(osDisk+".managedDisk.storageAccountType", premiumV2) {
		return invalidParameter("osDisk.managedDisk.storageAccountType",
			"%s can be used for data disks only.", premiumV2)
	}
	disks := vm.Items(dataDisks)
	luns := map[int]bool{}
	if most := size.count("MaxDataDiskCount"); len(disks) > most {
		return notAllowed("The maximum number of data disks allowed to be attached to a VM of this size is %d.", most)
	}
	for _, disk := range disks {
		lun := disk.number("lun")
		storage := disk.Text("managedDisk.storageAccountType")
		switch ultra := strings.EqualFold(storage, "UltraSSD_LRS"); {
		case disk["lun"] == nil || luns[lun]:
			return invalidParameter("dataDisk.lun", "Every data disk needs a LUN of its own.")
		case disk.is("createOption", "Empty") && disk.number("diskSizeGB") < 1:
			return invalidParameter("dataDisk.diskSizeGB",
				"Required parameter 'dataDisk.diskSizeGB' is missing (null).")
		case ultra && !vm.flag("properties.additionalCapabilities.ultraSSDEnabled"):
			return invalidParameter("additionalCapabilities",
				"UltraSSD_LRS disks can be used only on VMs with ultraSSDEnabled.")
		case (ultra || strings.EqualFold(storage, premiumV2)) && !disk.is("caching", "None"):
			return invalidParameter("dataDisk.caching", "Only caching None is supported for %s disks.", storage)
		}
		luns[lun] = true
	}
	for _, disk := range append(disks, vm.object(osDisk)) {
		storage := disk.Text("managedDisk.storageAccountType")
		if strings.HasPrefix(storage, "Premium") && !size.has("PremiumIO") {
			return notAllowed(
				"Requested operation cannot be performed because the VM size %s does not support the storage "+
					"account type %s of disk '%s'.", size.Name, storage, disk.Name())
		}
	}
	return nil
}

func checkVMSecurity(vm Resource, size VMSize) *Error {
	switch profile := vm.object("properties.securityProfile"); {
	case profile.flag("encryptionAtHost") && !size.has("EncryptionAtHostSupported"):
		return invalidParameter("securityProfile.encryptionAtHost",
			"Encryption at host is not supported for VM size %s.", size.Name)
	case profile.is("securityType", "TrustedLaunch") && size.has("TrustedLaunchDisabled"),
		profile.is("securityType", "ConfidentialVM") && size.capability("ConfidentialComputingType") == "":
		return refusal(http.StatusBadRequest, "BadRequest",
			"The VM size '%s' is not supported for creation of VMs with security type '%s'.",
			size.Name, profile.Text("securityType"))
	}
	return nil
}
