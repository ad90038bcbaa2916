---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azuremachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureMachine
    listKind: AzureMachineList
    plural: azuremachines
    singular: azuremachine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .metadata.labels.cluster\.x-k8s\.io/cluster-name
      name: Cluster
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .status.vmState
      name: State
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .metadata.ownerReferences[?(@.kind=="Machine")].name
      name: Machine
      priority: 1
      type: string
    - jsonPath: .spec.vmSize
      name: Size
      priority: 1
      type: string
    - jsonPath: .status.failureDomain
      name: Zone
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureMachine is one virtual machine, with its network interfaces
          and disks.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what to build. Apart from its tags and extensions,
              a VM is changed by replacing the machine.
            properties:
              acceleratedNetworking:
                description: AcceleratedNetworking is the older spelling of `networkInterfaces[0].acceleratedNetworking`.
                type: boolean
              additionalCapabilities:
                description: AdditionalCapabilities turns optional hardware on or
                  off.
                properties:
                  ultraSSDEnabled:
                    description: 'UltraSSDEnabled lets ultra disks be attached. Default:
                      on if a data disk is `UltraSSD_LRS`.'
                    type: boolean
                type: object
              additionalTags:
                additionalProperties:
                  type: string
                description: AdditionalTags are put on the machine's resources, over
                  those of the cluster.
                maxProperties: 256
                type: object
              allocatePublicIP:
                description: AllocatePublicIP gives a node a public address of its
                  own.
                type: boolean
              capacityReservationGroupID:
                description: CapacityReservationGroupID is the resource ID of a capacity
                  reservation group to draw on.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: capacityReservationGroupID must be the group's resource
                    ID, which starts with /subscriptions/
                  rule: self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+")
              dataDisks:
                description: DataDisks are further disks, created empty and deleted
                  with the machine.
                items:
                  description: DataDisk describes an additional disk.
                  properties:
                    cachingType:
                      description: 'CachingType is how the host caches the disk. Default:
                        `ReadWrite`, or `None` for `UltraSSD_LRS`.'
                      enum:
                      - None
                      - ReadOnly
                      - ReadWrite
                      - ""
                      type: string
                    diskSizeGB:
                      description: DiskSizeGB is the size of the disk.
                      format: int32
                      maximum: 65536
                      minimum: 1
                      type: integer
                      x-kubernetes-validations:
                      - message: use a whole number that fits in 32 bits
                        rule: self >= -2147483648 && self <= 2147483647
                    lun:
                      description: 'Lun is the disk''s slot on the VM. Default: the
                        lowest that is free.'
                      format: int32
                      maximum: 63
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: use a whole number that fits in 32 bits
                        rule: self >= -2147483648 && self <= 2147483647
                    managedDisk:
                      description: ManagedDisk sets the storage type and the encryption.
                      properties:
                        diskEncryptionSet:
                          description: DiskEncryptionSet encrypts the disk with your
                            own key.
                          properties:
                            id:
                              description: ID is the resource ID of the set.
                              maxLength: 2048
                              type: string
                          type: object
                        securityProfile:
                          description: SecurityProfile encrypts the OS disk of a confidential
                            VM. It has no effect on a data disk.
                          properties:
                            diskEncryptionSet:
                              description: DiskEncryptionSet supplies your own key
                                for `DiskWithVMGuestState`.
                              properties:
                                id:
                                  description: ID is the resource ID of the set.
                                  maxLength: 2048
                                  type: string
                              type: object
                            securityEncryptionType:
                              description: SecurityEncryptionType says whether only
                                the VM's guest state is encrypted, or the disk as
                                well.
                              enum:
                              - VMGuestStateOnly
                              - DiskWithVMGuestState
                              type: string
                          type: object
                        storageAccountType:
                          description: 'StorageAccountType is the storage type, such
                            as `Premium_LRS`. Default: Azure picks.'
                          enum:
                          - Standard_LRS
                          - StandardSSD_LRS
                          - StandardSSD_ZRS
                          - Premium_LRS
                          - Premium_ZRS
                          - PremiumV2_LRS
                          - UltraSSD_LRS
                          - ""
                          type: string
                      type: object
                    nameSuffix:
                      description: NameSuffix names the disk `<VM name>_<nameSuffix>`.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - diskSizeGB
                  - nameSuffix
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .cachingType
                    message: 'UltraSSD_LRS cannot be cached: set cachingType to None'
                    rule: self.?managedDisk.storageAccountType.orValue("") != "UltraSSD_LRS"
                      || self.?cachingType.orValue("") in ["", "None"]
                maxItems: 64
                type: array
                x-kubernetes-validations:
                - message: 'two disks have the same nameSuffix: give each its own'
                  rule: self.all(d, self.exists_one(e, e.nameSuffix == d.nameSuffix))
                - message: 'two disks have the same lun: give each its own, or leave
                    it out'
                  rule: self.all(d, !has(d.lun) || self.exists_one(e, has(e.lun) &&
                    e.lun == d.lun))
              diagnostics:
                description: Diagnostics says where the boot log goes.
                properties:
                  boot:
                    description: 'Boot says where the serial log and screenshot go.
                      Default: storage that Azure manages.'
                    properties:
                      storageAccountType:
                        description: StorageAccountType picks Azure's storage, your
                          own, or none.
                        enum:
                        - Managed
                        - UserManaged
                        - Disabled
                        type: string
                      userManaged:
                        description: UserManaged is your own storage, for the type
                          `UserManaged`.
                        properties:
                          storageAccountURI:
                            description: StorageAccountURI is the account's blob endpoint.
                            maxLength: 1024
                            pattern: ^https://
                            type: string
                        required:
                        - storageAccountURI
                        type: object
                    required:
                    - storageAccountType
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .userManaged
                      message: 'userManaged and storageAccountType: UserManaged go
                        together: set both or neither'
                      rule: (self.storageAccountType == "UserManaged") == has(self.userManaged)
                type: object
              disableExtensionOperations:
                description: DisableExtensionOperations forbids all extensions on
                  the VM.
                type: boolean
              disableVMBootstrapExtension:
                description: |-
                  DisableVMBootstrapExtension leaves out the extension that reports whether bootstrapping succeeded.
                  That extension exists only in the public cloud. Default: true.
                type: boolean
              dnsServers:
                description: 'DNSServers are set on the primary interface. Default:
                  those of the network.'
                items:
                  maxLength: 256
                  type: string
                maxItems: 1024
                type: array
              enableIPForwarding:
                description: EnableIPForwarding lets the interfaces carry traffic
                  for other addresses, as pod routes need.
                type: boolean
              failureDomain:
                description: |-
                  FailureDomain is the availability zone, where the Machine names none. Even an empty one keeps the VM out of an
                  availability set.
                maxLength: 256
                type: string
              identity:
                default: None
                description: |-
                  Identity is the sort of managed identity that the VM has. With `None`, the cluster's own credential is written
                  to the node's `azure.json`.
                enum:
                - None
                - SystemAssigned
                - UserAssigned
                type: string
              image:
                description: 'Image is the image to boot. Default: Cluster API''s
                  community image for the Machine''s Kubernetes version.'
                properties:
                  computeGallery:
                    description: ComputeGallery picks an image from a community gallery
                      or a private one.
                    properties:
                      gallery:
                        description: Gallery is the name of a private gallery, or
                          the public name of a community gallery.
                        maxLength: 256
                        minLength: 1
                        type: string
                      name:
                        description: Name is the image definition.
                        maxLength: 256
                        minLength: 1
                        type: string
                      plan:
                        description: Plan is the purchase plan of the marketplace
                          image that this one was built from.
                        properties:
                          offer:
                            description: Offer is the publisher's product.
                            maxLength: 256
                            minLength: 1
                            type: string
                          publisher:
                            description: Publisher is who offers the plan.
                            maxLength: 256
                            minLength: 1
                            type: string
                          sku:
                            description: SKU is the name of the plan.
                            maxLength: 256
                            minLength: 1
                            type: string
                        required:
                        - offer
                        - publisher
                        - sku
                        type: object
                      resourceGroup:
                        description: ResourceGroup is the group of a private gallery.
                        maxLength: 256
                        type: string
                      subscriptionID:
                        description: SubscriptionID is the subscription of a private
                          gallery.
                        maxLength: 256
                        type: string
                      version:
                        description: Version is a version such as `1.2.3`, or `latest`.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - gallery
                    - name
                    - version
                    type: object
                    x-kubernetes-validations:
                    - message: set both subscriptionID and resourceGroup for a private
                        gallery, or neither for a community gallery
                      rule: has(self.subscriptionID) == has(self.resourceGroup)
                  id:
                    description: ID is the resource ID of a managed image or a gallery
                      image.
                    maxLength: 2048
                    type: string
                  marketplace:
                    description: Marketplace picks an image from Azure Marketplace.
                    properties:
                      offer:
                        description: Offer is the publisher's product.
                        maxLength: 256
                        minLength: 1
                        type: string
                      publisher:
                        description: Publisher is who offers the image.
                        maxLength: 256
                        minLength: 1
                        type: string
                      sku:
                        description: SKU is the edition of the product.
                        maxLength: 256
                        minLength: 1
                        type: string
                      thirdPartyImage:
                        default: false
                        description: ThirdPartyImage sends publisher, offer and SKU
                          as the purchase plan, which images with terms of their own
                          need.
                        type: boolean
                      version:
                        description: Version is a version such as `1.2.3`, or `latest`.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - offer
                    - publisher
                    - sku
                    - version
                    type: object
                  sharedGallery:
                    description: SharedGallery is the older way to pick an image from
                      a private gallery.
                    properties:
                      gallery:
                        description: Gallery is the name of the gallery.
                        maxLength: 256
                        minLength: 1
                        type: string
                      name:
                        description: Name is the image definition.
                        maxLength: 256
                        minLength: 1
                        type: string
                      offer:
                        description: Offer is the product of that plan.
                        maxLength: 256
                        type: string
                      publisher:
                        description: Publisher is part of a purchase plan, which is
                          sent when `offer` and `sku` are set too.
                        maxLength: 256
                        type: string
                      resourceGroup:
                        description: ResourceGroup is the group of the gallery.
                        maxLength: 256
                        minLength: 1
                        type: string
                      sku:
                        description: SKU is the name of that plan.
                        maxLength: 256
                        type: string
                      subscriptionID:
                        description: SubscriptionID is the subscription of the gallery.
                        maxLength: 256
                        minLength: 1
                        type: string
                      version:
                        description: Version is a version such as `1.2.3`, or `latest`.
                        maxLength: 256
                        minLength: 1
                        type: string
                    required:
                    - gallery
                    - name
                    - resourceGroup
                    - subscriptionID
                    - version
                    type: object
                type: object
                x-kubernetes-validations:
                - message: set exactly one of id, marketplace, computeGallery and
                    sharedGallery, or leave image out
                  rule: '[self.?id.orValue("") != "", has(self.marketplace), has(self.computeGallery),
                    has(self.sharedGallery)].exists_one(given, given)'
              networkInterfaces:
                description: 'NetworkInterfaces are the VM''s interfaces, the primary
                  one first. Default: one.'
                items:
                  description: NetworkInterface describes a network interface of a
                    VM.
                  properties:
                    acceleratedNetworking:
                      description: 'AcceleratedNetworking turns on SR-IOV. Default:
                        on if the VM size has it.'
                      type: boolean
                    privateIPConfigs:
                      description: 'PrivateIPConfigs is how many private IPv4 addresses
                        the interface has. Default: 1.'
                      maximum: 1024
                      minimum: 0
                      type: integer
                      x-kubernetes-validations:
                      - message: use a whole number that fits in 64 bits
                        rule: type(self) == int
                    subnetName:
                      description: |-
                        SubnetName is a subnet of the cluster's network. Default, for the first interface only: the one subnet with the
                        machine's role, or else the `cluster` subnet.
                      maxLength: 256
                      type: string
                  type: object
                maxItems: 64
                type: array
              osDisk:
                description: OSDisk is the disk to boot from.
                properties:
                  cachingType:
                    default: None
                    description: CachingType is how the host caches the disk.
                    enum:
                    - None
                    - ReadOnly
                    - ReadWrite
                    - ""
                    type: string
                  diffDiskSettings:
                    description: 'DiffDiskSettings makes the disk ephemeral: it is
                      kept on the host, and lost when the VM leaves it.'
                    properties:
                      option:
                        description: Option is always `Local`.
                        enum:
                        - Local
                        type: string
                      placement:
                        description: 'Placement is the host storage to use. Default:
                          Azure picks.'
                        enum:
                        - CacheDisk
                        - NvmeDisk
                        - ResourceDisk
                        type: string
                    required:
                    - option
                    type: object
                  diskSizeGB:
                    description: 'DiskSizeGB is the size of the disk. Default: that
                      of the image.'
                    format: int32
                    maximum: 4096
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                  managedDisk:
                    description: ManagedDisk sets the storage type and the encryption.
                    properties:
                      diskEncryptionSet:
                        description: DiskEncryptionSet encrypts the disk with your
                          own key.
                        properties:
                          id:
                            description: ID is the resource ID of the set.
                            maxLength: 2048
                            type: string
                        type: object
                      securityProfile:
                        description: SecurityProfile encrypts the OS disk of a confidential
                          VM. It has no effect on a data disk.
                        properties:
                          diskEncryptionSet:
                            description: DiskEncryptionSet supplies your own key for
                              `DiskWithVMGuestState`.
                            properties:
                              id:
                                description: ID is the resource ID of the set.
                                maxLength: 2048
                                type: string
                            type: object
                          securityEncryptionType:
                            description: SecurityEncryptionType says whether only
                              the VM's guest state is encrypted, or the disk as well.
                            enum:
                            - VMGuestStateOnly
                            - DiskWithVMGuestState
                            type: string
                        type: object
                      storageAccountType:
                        description: 'StorageAccountType is the storage type, such
                          as `Premium_LRS`. Default: Azure picks.'
                        enum:
                        - Standard_LRS
                        - StandardSSD_LRS
                        - StandardSSD_ZRS
                        - Premium_LRS
                        - Premium_ZRS
                        - PremiumV2_LRS
                        - UltraSSD_LRS
                        - ""
                        type: string
                    type: object
                  osType:
                    default: Linux
                    description: OSType is `Linux` or `Windows`. Anything but `Windows`
                      is set up as Linux.
                    maxLength: 256
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .managedDisk.storageAccountType
                  message: 'a VM cannot boot from UltraSSD_LRS: choose another storageAccountType'
                  rule: self.?managedDisk.storageAccountType.orValue("") != "UltraSSD_LRS"
                - fieldPath: .diffDiskSettings
                  message: 'an ephemeral disk cannot use your own key: remove diffDiskSettings
                    or managedDisk.diskEncryptionSet'
                  rule: '!has(self.diffDiskSettings) || !self.?managedDisk.diskEncryptionSet.hasValue()'
                - fieldPath: .managedDisk.securityProfile
                  message: remove diskEncryptionSet, or set securityEncryptionType
                    to DiskWithVMGuestState
                  rule: '!self.?managedDisk.securityProfile.diskEncryptionSet.hasValue()
                    || self.?managedDisk.securityProfile.securityEncryptionType.orValue("")
                    == "DiskWithVMGuestState"'
              providerID:
                description: ProviderID is the VM's resource ID after `azure://`,
                  which capaz fills in.
                maxLength: 2048
                type: string
              roleAssignmentName:
                description: RoleAssignmentName is the older spelling of `systemAssignedIdentityRole.name`.
                maxLength: 256
                type: string
              securityProfile:
                description: SecurityProfile turns on host encryption, trusted launch
                  or confidential computing.
                properties:
                  encryptionAtHost:
                    description: EncryptionAtHost also encrypts the temporary disk
                      and the disk caches.
                    type: boolean
                  securityType:
                    description: SecurityType picks trusted launch or a confidential
                      VM.
                    enum:
                    - ConfidentialVM
                    - TrustedLaunch
                    type: string
                  uefiSettings:
                    description: UefiSettings are the firmware features, which need
                      a `securityType`.
                    properties:
                      secureBootEnabled:
                        description: SecureBootEnabled lets only signed boot code
                          run.
                        type: boolean
                      vTpmEnabled:
                        description: VTpmEnabled gives the VM a virtual TPM.
                        type: boolean
                    type: object
                type: object
              spotVMOptions:
                description: SpotVMOptions makes this a spot VM, which Azure can take
                  back at any time. `{}` is enough.
                properties:
                  evictionPolicy:
                    description: |-
                      EvictionPolicy is what Azure does with an evicted VM. Default: `Deallocate`, or `Delete` with an
                      ephemeral OS disk.
                    enum:
                    - Deallocate
                    - Delete
                    type: string
                  maxPrice:
                    description: 'MaxPrice is the most to pay, in US dollars an hour.
                      Default: up to the regular price.'
                    maxLength: 64
                    pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                    x-kubernetes-int-or-string: true
                type: object
              sshPublicKey:
                description: |-
                  SSHPublicKey is an `authorized_keys` line, in base64, for the Linux user `capi`. Default: a key whose private
                  half nobody has.
                maxLength: 16384
                type: string
                x-kubernetes-validations:
                - message: 'sshPublicKey must be in base64: encode the whole line
                    of the .pub file'
                  rule: self.matches("^[A-Za-z0-9+/=[:cntrl:]]*$")
              subnetName:
                description: SubnetName is the older spelling of `networkInterfaces[0].subnetName`.
                maxLength: 256
                type: string
              systemAssignedIdentityRole:
                description: |-
                  SystemAssignedIdentityRole is granted when `identity` is `SystemAssigned`. Default: Contributor on the
                  cluster's resource groups, or on the subscription in a cluster that CAPZ or capaz v2.0 built.
                properties:
                  definitionID:
                    description: 'DefinitionID is the resource ID of the role. Default:
                      Contributor.'
                    maxLength: 2048
                    type: string
                  name:
                    description: 'Name is the UUID of the assignment. Default: one
                      derived from the machine. A template cannot set it.'
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: 'the name of a role assignment must be a UUID: use
                        one, or leave name out'
                      rule: self == "" || self.matches("^([0-9a-fA-F]-?){32}$")
                  scope:
                    description: |-
                      Scope is the resource ID that the role applies to. Default: the cluster's resource group and what it uses of
                      its network's, or the subscription in a cluster that CAPZ or capaz v2.0 built.
                    maxLength: 2048
                    type: string
                type: object
              userAssignedIdentities:
                description: UserAssignedIdentities are attached when `identity` is
                  `UserAssigned`. The cloud provider uses the first.
                items:
                  description: UserAssignedIdentity points to a managed identity that
                    already exists.
                  properties:
                    providerID:
                      description: ProviderID is the resource ID of the identity,
                        with or without `azure://` in front.
                      maxLength: 2048
                      type: string
                      x-kubernetes-validations:
                      - message: providerID must be the identity's resource ID, which
                          starts with /subscriptions/
                        rule: self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+")
                  type: object
                maxItems: 1024
                type: array
              virtualMachineScaleSetID:
                description: VirtualMachineScaleSetID is the resource ID of a flexible
                  scale set for the VM to join.
                maxLength: 2048
                type: string
                x-kubernetes-validations:
                - message: 'virtualMachineScaleSetID must be a scale set''s resource
                    ID: /subscriptions/.../providers/Microsoft.Compute/virtualMachineScaleSets/NAME'
                  rule: self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+/providers/Microsoft[.]Compute/virtualMachineScaleSets/[^/]+/?$")
              vmExtensions:
                description: VMExtensions are installed on the VM. The machine is
                  not ready until they have succeeded.
                items:
                  description: VMExtension is a program that Azure's agent installs
                    on a VM.
                  properties:
                    name:
                      description: Name is both the type of the extension, such as
                        `CustomScript`, and its name on the VM.
                      maxLength: 256
                      type: string
                    protectedSettings:
                      additionalProperties:
                        type: string
                      description: ProtectedSettings are passed too. Azure never shows
                        them, but whoever can read this object sees them.
                      maxProperties: 1024
                      type: object
                    publisher:
                      description: Publisher is who offers the extension.
                      maxLength: 256
                      type: string
                    settings:
                      additionalProperties:
                        type: string
                      description: Settings are passed to the extension.
                      maxProperties: 1024
                      type: object
                    version:
                      description: Version is its major and minor version, such as
                        `2.1`.
                      maxLength: 256
                      type: string
                  required:
                  - name
                  - publisher
                  - version
                  type: object
                maxItems: 1024
                type: array
              vmSize:
                description: |-
                  VMSize is the Azure size, such as `Standard_D2s_v3`, with at least 2 vCPUs and 2 GB of memory. Nothing is built
                  without it.
                maxLength: 256
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .providerID
              message: 'providerID cannot change once the VM exists: restore it, or
                replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !has(self.providerID)
                || !self.providerID.contains("/") || !oldSelf.providerID.contains("/")
                || self.providerID.lowerAscii().find("[^/]*$") in [oldSelf.providerID.lowerAscii().find("[^/]*$")]
            - fieldPath: .vmSize
              message: 'vmSize cannot change once the VM exists: restore it, or replace
                the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?vmSize.orValue("")
                == "" || oldSelf.?vmSize.orValue("") in ["", self.?vmSize.orValue("")]
            - fieldPath: .failureDomain
              message: 'failureDomain cannot change once the VM exists: restore it,
                or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?failureDomain.orValue("")
                == "" || oldSelf.?failureDomain.orValue("") in ["", self.?failureDomain.orValue("")]
            - fieldPath: .sshPublicKey
              message: 'sshPublicKey cannot change once the VM exists: restore it,
                or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?sshPublicKey.orValue("")
                == "" || oldSelf.?sshPublicKey.orValue("") in ["", self.?sshPublicKey.orValue("")]
            - fieldPath: .osDisk.osType
              message: 'osDisk.osType cannot change once the VM exists: restore it,
                or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?osDisk.osType.orValue("")
                == "" || oldSelf.?osDisk.osType.orValue("") in ["", self.?osDisk.osType.orValue("")]
            - fieldPath: .osDisk.diskSizeGB
              message: 'osDisk.diskSizeGB cannot change once the VM exists: restore
                it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?osDisk.diskSizeGB.orValue(0)
                == 0 || oldSelf.?osDisk.diskSizeGB.orValue(0) in [0, self.?osDisk.diskSizeGB.orValue(0)]
            - fieldPath: .osDisk.cachingType
              message: 'osDisk.cachingType cannot change once the VM exists: restore
                it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?osDisk.cachingType.orValue("")
                == "" || oldSelf.?osDisk.cachingType.orValue("") in ["", self.?osDisk.cachingType.orValue("")]
            - fieldPath: .osDisk.managedDisk.storageAccountType
              message: 'osDisk.managedDisk.storageAccountType cannot change once the
                VM exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?osDisk.managedDisk.storageAccountType.orValue("")
                == "" || oldSelf.?osDisk.managedDisk.storageAccountType.orValue("")
                in ["", self.?osDisk.managedDisk.storageAccountType.orValue("")]
            - fieldPath: .osDisk.managedDisk.diskEncryptionSet.id
              message: 'osDisk.managedDisk.diskEncryptionSet.id cannot change once
                the VM exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?osDisk.managedDisk.diskEncryptionSet.id.orValue("")
                == "" || oldSelf.?osDisk.managedDisk.diskEncryptionSet.id.orValue("")
                in ["", self.?osDisk.managedDisk.diskEncryptionSet.id.orValue("")]
            - fieldPath: .identity
              message: 'identity cannot change once the VM exists: restore it, or
                replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?identity.orValue("")
                == "" || oldSelf.?identity.orValue("") in ["", self.?identity.orValue("")]
            - fieldPath: .systemAssignedIdentityRole.name
              message: 'systemAssignedIdentityRole.name cannot change once the VM
                exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("")
                == "" || oldSelf.?systemAssignedIdentityRole.name.orValue("") in ["",
                self.?systemAssignedIdentityRole.name.orValue("")]
            - fieldPath: .systemAssignedIdentityRole.scope
              message: 'systemAssignedIdentityRole.scope cannot change once the VM
                exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.scope.orValue("")
                == "" || oldSelf.?systemAssignedIdentityRole.scope.orValue("") in
                ["", self.?systemAssignedIdentityRole.scope.orValue("")]
            - fieldPath: .systemAssignedIdentityRole.definitionID
              message: 'systemAssignedIdentityRole.definitionID cannot change once
                the VM exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?systemAssignedIdentityRole.definitionID.orValue("")
                == "" || oldSelf.?systemAssignedIdentityRole.definitionID.orValue("")
                in ["", self.?systemAssignedIdentityRole.definitionID.orValue("")]
            - fieldPath: .spotVMOptions.evictionPolicy
              message: 'spotVMOptions.evictionPolicy cannot change once the VM exists:
                restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?spotVMOptions.evictionPolicy.orValue("")
                == "" || oldSelf.?spotVMOptions.evictionPolicy.orValue("") in ["",
                self.?spotVMOptions.evictionPolicy.orValue("")]
            - fieldPath: .capacityReservationGroupID
              message: 'capacityReservationGroupID cannot change once the VM exists:
                restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?capacityReservationGroupID.orValue("")
                == "" || oldSelf.?capacityReservationGroupID.orValue("") in ["", self.?capacityReservationGroupID.orValue("")]
            - fieldPath: .virtualMachineScaleSetID
              message: 'virtualMachineScaleSetID cannot change once the VM exists:
                restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?virtualMachineScaleSetID.orValue("")
                == "" || oldSelf.?virtualMachineScaleSetID.orValue("") in ["", self.?virtualMachineScaleSetID.orValue("")]
            - fieldPath: .diagnostics.boot.storageAccountType
              message: 'diagnostics.boot.storageAccountType cannot change once the
                VM exists: restore it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || self.?diagnostics.boot.storageAccountType.orValue("")
                == "" || oldSelf.?diagnostics.boot.storageAccountType.orValue("")
                in ["", self.?diagnostics.boot.storageAccountType.orValue("")]
            - fieldPath: .image
              message: 'image cannot change once the VM exists: restore it, or replace
                the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !has(self.image) || !has(oldSelf.image)
                || self.image == oldSelf.image
            - fieldPath: .securityProfile
              message: 'securityProfile cannot change once the VM exists: restore
                it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !has(self.securityProfile)
                || !has(oldSelf.securityProfile) || self.securityProfile == oldSelf.securityProfile
            - fieldPath: .userAssignedIdentities
              message: 'userAssignedIdentities cannot change once the VM exists: restore
                it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !has(self.userAssignedIdentities)
                || !has(oldSelf.userAssignedIdentities) || self.userAssignedIdentities
                == oldSelf.userAssignedIdentities
            - fieldPath: .dataDisks
              message: 'dataDisks cannot change once the VM exists: restore it, or
                replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !self.?dataDisks[?0].hasValue()
                || !oldSelf.?dataDisks[?0].hasValue() || size(self.dataDisks) == size(oldSelf.dataDisks)
                && self.dataDisks.all(d, oldSelf.dataDisks.exists(o, o.nameSuffix
                == d.nameSuffix && o.diskSizeGB == d.diskSizeGB))
            - fieldPath: .networkInterfaces
              message: 'networkInterfaces cannot change once the VM exists: restore
                it, or replace the machine'
              rule: oldSelf.?providerID.orValue("") == "" || !self.?networkInterfaces[?0].hasValue()
                || !oldSelf.?networkInterfaces[?0].hasValue() || size(self.networkInterfaces)
                == size(oldSelf.networkInterfaces) && (self.?networkInterfaces[?0].subnetName.orValue("")
                == "" || oldSelf.?networkInterfaces[?0].subnetName.orValue("") in
                ["", self.?networkInterfaces[?0].subnetName.orValue("")])
            - fieldPath: .userAssignedIdentities
              message: 'userAssignedIdentities and identity: UserAssigned go together:
                set both or neither'
              rule: (self.identity == "UserAssigned") == (has(self.userAssignedIdentities)
                && size(self.userAssignedIdentities) > 0)
            - fieldPath: .systemAssignedIdentityRole
              message: remove systemAssignedIdentityRole, or set identity to SystemAssigned
              rule: self.identity == "SystemAssigned" || [self.?systemAssignedIdentityRole.name,
                self.?systemAssignedIdentityRole.scope, self.?systemAssignedIdentityRole.definitionID].all(v,
                v.orValue("") == "")
            - fieldPath: .roleAssignmentName
              message: 'roleAssignmentName disagrees with systemAssignedIdentityRole.name,
                which replaces it: remove roleAssignmentName'
              rule: self.?roleAssignmentName.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("")
                in ["", self.roleAssignmentName]
            - fieldPath: .subnetName
              message: 'subnetName disagrees with networkInterfaces, which replaces
                it: move it to the first interface'
              rule: self.?subnetName.orValue("") == "" || !self.?networkInterfaces[?0].hasValue()
                || self.networkInterfaces[0].?subnetName.orValue("") in [self.subnetName]
            - fieldPath: .acceleratedNetworking
              message: 'acceleratedNetworking disagrees with networkInterfaces, which
                replaces it: move it to the first interface'
              rule: '!has(self.acceleratedNetworking) || !self.?networkInterfaces[?0].hasValue()
                || self.networkInterfaces[0].?acceleratedNetworking in [self.?acceleratedNetworking]'
            - fieldPath: .vmExtensions
              message: remove vmExtensions, or set disableExtensionOperations to false
              rule: '!self.?disableExtensionOperations.orValue(false) || !self.?vmExtensions[?0].hasValue()'
            - fieldPath: .securityProfile
              message: 'the OS disk''s securityEncryptionType needs a confidential
                VM: set securityType to ConfidentialVM and uefiSettings.vTpmEnabled
                to true'
              rule: '!has(self.securityProfile) || self.?osDisk.managedDisk.securityProfile.securityEncryptionType.orValue("")
                == "" || self.securityProfile.?securityType.orValue("") == "ConfidentialVM"
                && self.securityProfile.?uefiSettings.vTpmEnabled.orValue(false)'
            - fieldPath: .securityProfile
              message: with DiskWithVMGuestState, set uefiSettings.secureBootEnabled
                to true and leave encryptionAtHost off
              rule: '!has(self.securityProfile) || self.?osDisk.managedDisk.securityProfile.securityEncryptionType.orValue("")
                != "DiskWithVMGuestState" || self.securityProfile.?uefiSettings.secureBootEnabled.orValue(false)
                && !self.securityProfile.?encryptionAtHost.orValue(false)'
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              addresses:
                description: Addresses are the VM's name and IP addresses.
                items:
                  description: MachineAddress is one way to reach a machine.
                  properties:
                    address:
                      description: Address is the name or IP address.
                      type: string
                    type:
                      description: Type is `InternalDNS`, `InternalIP` or `ExternalIP`.
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
              conditions:
                description: Conditions are `Ready`, which sums up the rest, and one
                  for each sort of Azure resource.
                items:
                  description: Condition is one observation about an object. It has
                    the fields of both Cluster API contracts.
                  properties:
                    lastTransitionTime:
                      description: LastTransitionTime is when the status last changed.
                      format: date-time
                      pattern: ^[0-9-]{10}T[0-9:]{8}(\.[0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                      type: string
                      x-kubernetes-validations:
                      - message: use a time such as 2026-01-02T15:04:05Z
                        rule: self == self
                    message:
                      description: Message is the cause, and what would end it, for
                        people to read.
                      maxLength: 10240
                      type: string
                    observedGeneration:
                      description: ObservedGeneration is the `metadata.generation`
                        that the observation is about.
                      format: int64
                      type: integer
                      x-kubernetes-validations:
                      - message: use a whole number that fits in 64 bits
                        rule: type(self) == int
                    reason:
                      description: Reason is the cause, as one word for programs to
                        read.
                      maxLength: 256
                      type: string
                    severity:
                      description: Severity grades a false condition as `Error`, `Warning`
                        or `Info`.
                      maxLength: 32
                      type: string
                    status:
                      description: Status is `True`, `False` or `Unknown`.
                      type: string
                    type:
                      description: Type names what was observed, such as `Ready`.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
              deprecated:
                description: Deprecated repeats that fault where Cluster API reads
                  it under its v1beta2 contract.
                properties:
                  v1beta1:
                    description: V1Beta1 has the fields of the v1beta1 contract.
                    properties:
                      failureMessage:
                        description: FailureMessage explains it.
                        type: string
                      failureReason:
                        description: FailureReason names the fault.
                        type: string
                    type: object
                type: object
              failureDomain:
                description: FailureDomain is the availability zone that the VM is
                  in.
                type: string
              failureMessage:
                description: FailureMessage explains that fault.
                type: string
              failureReason:
                description: FailureReason names a fault that only replacing the machine
                  can mend.
                type: string
              initialization:
                description: Initialization reports the first provisioning for Cluster
                  API's v1beta2 contract.
                properties:
                  provisioned:
                    description: Provisioned turns true once the infrastructure is
                      first usable, and stays true.
                    type: boolean
                type: object
              interruptible:
                description: Interruptible is true for a spot VM.
                type: boolean
              longRunningOperationStates:
                description: LongRunningOperationStates is what CAPZ was waiting for.
                  capaz adds nothing to it.
                items:
                  description: LongRunningOperation is an Azure operation that CAPZ
                    was waiting for.
                  properties:
                    data:
                      description: Data is an opaque token for resuming the wait.
                      type: string
                    name:
                      description: Name is the name of the Azure resource.
                      type: string
                    resourceGroup:
                      description: ResourceGroup is the group of the Azure resource.
                      type: string
                    serviceName:
                      description: ServiceName is CAPZ's name for the sort of resource.
                      type: string
                    type:
                      description: Type is the HTTP method that began the operation.
                      type: string
                  required:
                  - data
                  - name
                  - serviceName
                  - type
                  type: object
                type: array
              observedGeneration:
                description: ObservedGeneration is the `metadata.generation` that
                  capaz last acted on, or -1 before it has.
                format: int64
                type: integer
                x-kubernetes-validations:
                - message: use a whole number that fits in 64 bits
                  rule: type(self) == int
              ready:
                description: Ready is true once the VM is provisioned. For health,
                  read the conditions.
                type: boolean
              vmState:
                description: VMState is the VM's provisioning state in Azure.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
