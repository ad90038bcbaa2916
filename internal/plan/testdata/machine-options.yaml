cluster:
  controlPlaneEnabled: false
  additionalTags: {team: storage, tier: low}
zones: ["1"]
machines:
- name: spot
  spec:
    additionalTags: {Tier: high}
    spotVMOptions: {maxPrice: "0.07"}
    identity: SystemAssigned
    osDisk: {osType: Linux, cachingType: ReadOnly, diffDiskSettings: {option: Local, placement: ResourceDisk}}
    image: {computeGallery: {subscriptionID: s, resourceGroup: g, gallery: os, name: flatcar, version: 1.2.3, plan: {publisher: p, offer: o, sku: k}}}
    diagnostics: {boot: {storageAccountType: Disabled}}
    disableVMBootstrapExtension: false
    vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: "2.1", settings: {a: b}, protectedSettings: {c: d}}]
- name: confidential
  zone: "1"
  spec:
    sshPublicKey: c3NoLWVkMjU1MTkgQUFBQUMzTnphQzFsWkRJMU5URTVBQUFBSUJFUkVSRVJFUkVSRVJFUkVSRVJFUkVSRVJFUkVSRVJFUkVSRVJFUkVSRVIgbWU=
    identity: UserAssigned
    userAssignedIdentities: [{providerID: "azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/nodes"}]
    image: {sharedGallery: {subscriptionID: s, resourceGroup: g, gallery: os, name: cvm, version: latest, publisher: p, offer: o, sku: k}}
    securityProfile: {securityType: ConfidentialVM, uefiSettings: {vTpmEnabled: true, secureBootEnabled: true}}
    osDisk:
      diskSizeGB: 64
      managedDisk:
        storageAccountType: Premium_LRS
        securityProfile: {securityEncryptionType: DiskWithVMGuestState, diskEncryptionSet: {id: /subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/os}}
    dataDisks:
    - {nameSuffix: fast, diskSizeGB: 8, managedDisk: {storageAccountType: UltraSSD_LRS}}
    - {nameSuffix: first, diskSizeGB: 16, lun: 0, managedDisk: {diskEncryptionSet: {id: /subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/diskEncryptionSets/data}}}
    capacityReservationGroupID: /subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/capacityReservationGroups/held
    virtualMachineScaleSetID: azure:///subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/virtualMachineScaleSets/flex
    diagnostics: {boot: {storageAccountType: UserManaged, userManaged: {storageAccountURI: "https://logs.example.com"}}}
- name: demo-win-md-abcde-xyz12
  spec:
    osDisk: {osType: Windows}
    dnsServers: [10.9.0.2, 10.9.0.1]
    networkInterfaces: [{privateIPConfigs: 2}, {subnetName: storage, acceleratedNetworking: false}]
    securityProfile: {securityType: TrustedLaunch, encryptionAtHost: true}
    additionalCapabilities: {ultraSSDEnabled: false}
    disableExtensionOperations: true
