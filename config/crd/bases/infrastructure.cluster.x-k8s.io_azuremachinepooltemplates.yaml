---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azuremachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureMachinePoolTemplate
    listKind: AzureMachinePoolTemplateList
    plural: azuremachinepooltemplates
    shortNames:
    - ampt
    singular: azuremachinepooltemplate
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.template.spec.template.vmSize
      name: Size
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureMachinePoolTemplate is what a ClusterClass makes AzureMachinePools
          from. CAPZ has no such kind.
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
            description: Spec holds the template.
            properties:
              template:
                description: Template is copied into each AzureMachinePool.
                properties:
                  metadata:
                    description: Metadata is put on each AzureMachinePool.
                    properties:
                      annotations:
                        additionalProperties:
                          type: string
                        description: Annotations are Kubernetes annotations.
                        type: object
                      labels:
                        additionalProperties:
                          type: string
                        description: Labels are Kubernetes labels.
                        type: object
                    type: object
                  spec:
                    description: Spec is as in an AzureMachinePool. Changes reach
                      every pool of the class, which then replaces its instances.
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        description: AdditionalTags are put on the scale set, over
                          those of the cluster. Changing them replaces nothing.
                        maxProperties: 256
                        type: object
                      identity:
                        default: None
                        description: |-
                          Identity is the sort of managed identity that the instances have. With `None`, the cluster's own credential is
                          written to the nodes' `azure.json`. A `Flexible` scale set cannot have `SystemAssigned`.
                        enum:
                        - None
                        - SystemAssigned
                        - UserAssigned
                        type: string
                      location:
                        description: 'Location is the Azure region, which must be
                          that of the cluster''s network. Default: that region.'
                        maxLength: 256
                        type: string
                      orchestrationMode:
                        default: Uniform
                        description: OrchestrationMode is the sort of scale set. In
                          a `Flexible` one, each instance is an ordinary VM.
                        enum:
                        - Flexible
                        - Uniform
                        type: string
                      platformFaultDomainCount:
                        description: |-
                          PlatformFaultDomainCount is how many fault domains the instances are spread over. It is set at creation only.
                          Default: Azure picks, or 1 for `Flexible`, which spreads them as widely as possible.
                        format: int32
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      providerID:
                        description: ProviderID is the scale set's resource ID after
                          `azure://`, which capaz fills in.
                        maxLength: 2048
                        type: string
                      providerIDList:
                        description: ProviderIDList has the provider ID of each instance,
                          which capaz fills in.
                        items:
                          maxLength: 2048
                          type: string
                        maxItems: 10000
                        type: array
                      roleAssignmentName:
                        description: RoleAssignmentName is the older spelling of `systemAssignedIdentityRole.name`.
                        maxLength: 256
                        type: string
                      strategy:
                        default:
                          rollingUpdate:
                            deletePolicy: Oldest
                            maxSurge: 1
                            maxUnavailable: 0
                          type: RollingUpdate
                        description: Strategy says how instances are replaced, and
                          which go first.
                        properties:
                          rollingUpdate:
                            description: 'RollingUpdate sets the pace. Default: one
                              instance at a time, in random order, with none unavailable.'
                            properties:
                              deletePolicy:
                                default: Oldest
                                description: DeletePolicy picks among instances that
                                  are otherwise alike, in an update and in a scale-in.
                                enum:
                                - Random
                                - Newest
                                - Oldest
                                type: string
                              maxSurge:
                                anyOf:
                                - type: integer
                                - type: string
                                default: 1
                                description: |-
                                  MaxSurge is how many instances the pool may have above the MachinePool's count: a number, or a percentage of
                                  that count, rounded up.
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: use a number from 0 to 2147483647, or a
                                    percentage such as 25%
                                  rule: type(self) == string || self >= 0 && self
                                    <= 2147483647
                              maxUnavailable:
                                anyOf:
                                - type: integer
                                - type: string
                                default: 0
                                description: |-
                                  MaxUnavailable is how far below that count an update may take the number of ready nodes: a number, or a
                                  percentage, rounded down. Where both limits come to 0, this one is 1.
                                x-kubernetes-int-or-string: true
                                x-kubernetes-validations:
                                - message: use a number from 0 to 2147483647, or a
                                    percentage such as 25%
                                  rule: type(self) == string || self >= 0 && self
                                    <= 2147483647
                            type: object
                            x-kubernetes-validations:
                            - message: 'maxSurge and maxUnavailable are both 0, so
                                no instance could be replaced: raise one of them'
                              rule: '[self.maxSurge, self.maxUnavailable].exists(n,
                                type(n) == string || n != 0)'
                          type:
                            default: RollingUpdate
                            description: Type is always `RollingUpdate`.
                            enum:
                            - RollingUpdate
                            type: string
                        type: object
                      systemAssignedIdentityRole:
                        description: |-
                          SystemAssignedIdentityRole is granted when `identity` is `SystemAssigned`. Default: Contributor on the
                          cluster's resource groups, or on the subscription in a cluster that CAPZ or capaz v2.0 built.
                        properties:
                          definitionID:
                            description: 'DefinitionID is the resource ID of the role.
                              Default: Contributor.'
                            maxLength: 2048
                            type: string
                          name:
                            description: 'Name is the UUID of the assignment. Default:
                              one derived from the machine. A template cannot set
                              it.'
                            maxLength: 256
                            type: string
                            x-kubernetes-validations:
                            - message: 'the name of a role assignment must be a UUID:
                                use one, or leave name out'
                              rule: self == "" || self.matches("^([0-9a-fA-F]-?){32}$")
                          scope:
                            description: |-
                              Scope is the resource ID that the role applies to. Default: the cluster's resource group and what it uses of
                              its network's, or the subscription in a cluster that CAPZ or capaz v2.0 built.
                            maxLength: 2048
                            type: string
                        type: object
                      template:
                        description: Template describes each instance.
                        properties:
                          acceleratedNetworking:
                            description: AcceleratedNetworking is the older spelling
                              of `networkInterfaces[0].acceleratedNetworking`.
                            type: boolean
                          additionalCapabilities:
                            description: AdditionalCapabilities turns optional hardware
                              on or off.
                            properties:
                              ultraSSDEnabled:
                                description: 'UltraSSDEnabled lets ultra disks be
                                  attached. Default: on if a data disk is `UltraSSD_LRS`.'
                                type: boolean
                            type: object
                          dataDisks:
                            description: DataDisks are further disks, created empty
                              and deleted with the instance. Azure picks their default
                              caching.
                            items:
                              description: DataDisk describes an additional disk.
                              properties:
                                cachingType:
                                  description: 'CachingType is how the host caches
                                    the disk. Default: `ReadWrite`, or `None` for
                                    `UltraSSD_LRS`.'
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
                                  description: 'Lun is the disk''s slot on the VM.
                                    Default: the lowest that is free.'
                                  format: int32
                                  maximum: 63
                                  minimum: 0
                                  type: integer
                                  x-kubernetes-validations:
                                  - message: use a whole number that fits in 32 bits
                                    rule: self >= -2147483648 && self <= 2147483647
                                managedDisk:
                                  description: ManagedDisk sets the storage type and
                                    the encryption.
                                  properties:
                                    diskEncryptionSet:
                                      description: DiskEncryptionSet encrypts the
                                        disk with your own key.
                                      properties:
                                        id:
                                          description: ID is the resource ID of the
                                            set.
                                          maxLength: 2048
                                          type: string
                                      type: object
                                    securityProfile:
                                      description: SecurityProfile encrypts the OS
                                        disk of a confidential VM. It has no effect
                                        on a data disk.
                                      properties:
                                        diskEncryptionSet:
                                          description: DiskEncryptionSet supplies
                                            your own key for `DiskWithVMGuestState`.
                                          properties:
                                            id:
                                              description: ID is the resource ID of
                                                the set.
                                              maxLength: 2048
                                              type: string
                                          type: object
                                        securityEncryptionType:
                                          description: SecurityEncryptionType says
                                            whether only the VM's guest state is encrypted,
                                            or the disk as well.
                                          enum:
                                          - VMGuestStateOnly
                                          - DiskWithVMGuestState
                                          type: string
                                      type: object
                                    storageAccountType:
                                      description: 'StorageAccountType is the storage
                                        type, such as `Premium_LRS`. Default: Azure
                                        picks.'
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
                                message: 'UltraSSD_LRS cannot be cached: set cachingType
                                  to None'
                                rule: self.?managedDisk.storageAccountType.orValue("")
                                  != "UltraSSD_LRS" || self.?cachingType.orValue("")
                                  in ["", "None"]
                            maxItems: 64
                            type: array
                            x-kubernetes-validations:
                            - message: 'two disks have the same nameSuffix: give each
                                its own'
                              rule: self.all(d, self.exists_one(e, e.nameSuffix ==
                                d.nameSuffix))
                            - message: 'two disks have the same lun: give each its
                                own, or leave it out'
                              rule: self.all(d, !has(d.lun) || self.exists_one(e,
                                has(e.lun) && e.lun == d.lun))
                          diagnostics:
                            description: Diagnostics says where the boot log goes.
                            properties:
                              boot:
                                description: 'Boot says where the serial log and screenshot
                                  go. Default: storage that Azure manages.'
                                properties:
                                  storageAccountType:
                                    description: StorageAccountType picks Azure's
                                      storage, your own, or none.
                                    enum:
                                    - Managed
                                    - UserManaged
                                    - Disabled
                                    type: string
                                  userManaged:
                                    description: UserManaged is your own storage,
                                      for the type `UserManaged`.
                                    properties:
                                      storageAccountURI:
                                        description: StorageAccountURI is the account's
                                          blob endpoint.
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
                                  message: 'userManaged and storageAccountType: UserManaged
                                    go together: set both or neither'
                                  rule: (self.storageAccountType == "UserManaged")
                                    == has(self.userManaged)
                            type: object
                          disableVMBootstrapExtension:
                            description: |-
                              DisableVMBootstrapExtension leaves out the extension that reports whether bootstrapping succeeded.
                              That extension exists only in the public cloud. Default: true.
                            type: boolean
                          image:
                            description: 'Image is the image to boot. Default: Cluster
                              API''s community image for the MachinePool''s Kubernetes
                              version.'
                            properties:
                              computeGallery:
                                description: ComputeGallery picks an image from a
                                  community gallery or a private one.
                                properties:
                                  gallery:
                                    description: Gallery is the name of a private
                                      gallery, or the public name of a community gallery.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  name:
                                    description: Name is the image definition.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  plan:
                                    description: Plan is the purchase plan of the
                                      marketplace image that this one was built from.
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
                                    description: ResourceGroup is the group of a private
                                      gallery.
                                    maxLength: 256
                                    type: string
                                  subscriptionID:
                                    description: SubscriptionID is the subscription
                                      of a private gallery.
                                    maxLength: 256
                                    type: string
                                  version:
                                    description: Version is a version such as `1.2.3`,
                                      or `latest`.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                required:
                                - gallery
                                - name
                                - version
                                type: object
                                x-kubernetes-validations:
                                - message: set both subscriptionID and resourceGroup
                                    for a private gallery, or neither for a community
                                    gallery
                                  rule: has(self.subscriptionID) == has(self.resourceGroup)
                              id:
                                description: ID is the resource ID of a managed image
                                  or a gallery image.
                                maxLength: 2048
                                type: string
                              marketplace:
                                description: Marketplace picks an image from Azure
                                  Marketplace.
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
                                    description: ThirdPartyImage sends publisher,
                                      offer and SKU as the purchase plan, which images
                                      with terms of their own need.
                                    type: boolean
                                  version:
                                    description: Version is a version such as `1.2.3`,
                                      or `latest`.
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
                                description: SharedGallery is the older way to pick
                                  an image from a private gallery.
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
                                    description: Publisher is part of a purchase plan,
                                      which is sent when `offer` and `sku` are set
                                      too.
                                    maxLength: 256
                                    type: string
                                  resourceGroup:
                                    description: ResourceGroup is the group of the
                                      gallery.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  sku:
                                    description: SKU is the name of that plan.
                                    maxLength: 256
                                    type: string
                                  subscriptionID:
                                    description: SubscriptionID is the subscription
                                      of the gallery.
                                    maxLength: 256
                                    minLength: 1
                                    type: string
                                  version:
                                    description: Version is a version such as `1.2.3`,
                                      or `latest`.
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
                            - message: set exactly one of id, marketplace, computeGallery
                                and sharedGallery, or leave image out
                              rule: '[self.?id.orValue("") != "", has(self.marketplace),
                                has(self.computeGallery), has(self.sharedGallery)].exists_one(given,
                                given)'
                          networkInterfaces:
                            description: 'NetworkInterfaces are each instance''s interfaces,
                              the primary one first. Default: one.'
                            items:
                              description: NetworkInterface describes a network interface
                                of a VM.
                              properties:
                                acceleratedNetworking:
                                  description: 'AcceleratedNetworking turns on SR-IOV.
                                    Default: on if the VM size has it.'
                                  type: boolean
                                privateIPConfigs:
                                  description: 'PrivateIPConfigs is how many private
                                    IPv4 addresses the interface has. Default: 1.'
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
                            description: OSDisk is the disk to boot from. Its `osType`
                              and storage type are set at creation only.
                            properties:
                              cachingType:
                                default: None
                                description: CachingType is how the host caches the
                                  disk.
                                enum:
                                - None
                                - ReadOnly
                                - ReadWrite
                                - ""
                                type: string
                              diffDiskSettings:
                                description: 'DiffDiskSettings makes the disk ephemeral:
                                  it is kept on the host, and lost when the VM leaves
                                  it.'
                                properties:
                                  option:
                                    description: Option is always `Local`.
                                    enum:
                                    - Local
                                    type: string
                                  placement:
                                    description: 'Placement is the host storage to
                                      use. Default: Azure picks.'
                                    enum:
                                    - CacheDisk
                                    - NvmeDisk
                                    - ResourceDisk
                                    type: string
                                required:
                                - option
                                type: object
                              diskSizeGB:
                                description: 'DiskSizeGB is the size of the disk.
                                  Default: that of the image.'
                                format: int32
                                maximum: 4096
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              managedDisk:
                                description: ManagedDisk sets the storage type and
                                  the encryption.
                                properties:
                                  diskEncryptionSet:
                                    description: DiskEncryptionSet encrypts the disk
                                      with your own key.
                                    properties:
                                      id:
                                        description: ID is the resource ID of the
                                          set.
                                        maxLength: 2048
                                        type: string
                                    type: object
                                  securityProfile:
                                    description: SecurityProfile encrypts the OS disk
                                      of a confidential VM. It has no effect on a
                                      data disk.
                                    properties:
                                      diskEncryptionSet:
                                        description: DiskEncryptionSet supplies your
                                          own key for `DiskWithVMGuestState`.
                                        properties:
                                          id:
                                            description: ID is the resource ID of
                                              the set.
                                            maxLength: 2048
                                            type: string
                                        type: object
                                      securityEncryptionType:
                                        description: SecurityEncryptionType says whether
                                          only the VM's guest state is encrypted,
                                          or the disk as well.
                                        enum:
                                        - VMGuestStateOnly
                                        - DiskWithVMGuestState
                                        type: string
                                    type: object
                                  storageAccountType:
                                    description: 'StorageAccountType is the storage
                                      type, such as `Premium_LRS`. Default: Azure
                                      picks.'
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
                                description: OSType is `Linux` or `Windows`. Anything
                                  but `Windows` is set up as Linux.
                                maxLength: 256
                                type: string
                            type: object
                            x-kubernetes-validations:
                            - fieldPath: .managedDisk.storageAccountType
                              message: 'a VM cannot boot from UltraSSD_LRS: choose
                                another storageAccountType'
                              rule: self.?managedDisk.storageAccountType.orValue("")
                                != "UltraSSD_LRS"
                            - fieldPath: .diffDiskSettings
                              message: 'an ephemeral disk cannot use your own key:
                                remove diffDiskSettings or managedDisk.diskEncryptionSet'
                              rule: '!has(self.diffDiskSettings) || !self.?managedDisk.diskEncryptionSet.hasValue()'
                            - fieldPath: .managedDisk.securityProfile
                              message: remove diskEncryptionSet, or set securityEncryptionType
                                to DiskWithVMGuestState
                              rule: '!self.?managedDisk.securityProfile.diskEncryptionSet.hasValue()
                                || self.?managedDisk.securityProfile.securityEncryptionType.orValue("")
                                == "DiskWithVMGuestState"'
                          securityProfile:
                            description: SecurityProfile turns on host encryption,
                              trusted launch or confidential computing.
                            properties:
                              encryptionAtHost:
                                description: EncryptionAtHost also encrypts the temporary
                                  disk and the disk caches.
                                type: boolean
                              securityType:
                                description: SecurityType picks trusted launch or
                                  a confidential VM.
                                enum:
                                - ConfidentialVM
                                - TrustedLaunch
                                type: string
                              uefiSettings:
                                description: UefiSettings are the firmware features,
                                  which need a `securityType`.
                                properties:
                                  secureBootEnabled:
                                    description: SecureBootEnabled lets only signed
                                      boot code run.
                                    type: boolean
                                  vTpmEnabled:
                                    description: VTpmEnabled gives the VM a virtual
                                      TPM.
                                    type: boolean
                                type: object
                            type: object
                          spotVMOptions:
                            description: |-
                              SpotVMOptions makes the instances spot VMs, which Azure can take back at any time. `{}` is enough. Only
                              `maxPrice` can change once the scale set exists.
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
                                description: 'MaxPrice is the most to pay, in US dollars
                                  an hour. Default: up to the regular price.'
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                            type: object
                          sshPublicKey:
                            description: |-
                              SSHPublicKey is an `authorized_keys` line, in base64, for the Linux user `capi`. Default: the key that the scale
                              set has or, for a new one, a key whose private half nobody has.
                            maxLength: 16384
                            type: string
                            x-kubernetes-validations:
                            - message: 'sshPublicKey must be in base64: encode the
                                whole line of the .pub file'
                              rule: self.matches("^[A-Za-z0-9+/=[:cntrl:]]*$")
                          subnetName:
                            description: SubnetName is the older spelling of `networkInterfaces[0].subnetName`.
                            maxLength: 256
                            type: string
                          terminateNotificationTimeout:
                            description: |-
                              TerminateNotificationTimeout is how many minutes of notice an instance gets, through Azure's scheduled events,
                              before it is deleted. Default: none.
                            maximum: 15
                            minimum: 5
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 64 bits
                              rule: type(self) == int
                          vmExtensions:
                            description: VMExtensions are installed on each instance.
                              One on which they fail is replaced.
                            items:
                              description: VMExtension is a program that Azure's agent
                                installs on a VM.
                              properties:
                                name:
                                  description: Name is both the type of the extension,
                                    such as `CustomScript`, and its name on the VM.
                                  maxLength: 256
                                  type: string
                                protectedSettings:
                                  additionalProperties:
                                    type: string
                                  description: ProtectedSettings are passed too. Azure
                                    never shows them, but whoever can read this object
                                    sees them.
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
                                  description: Version is its major and minor version,
                                    such as `2.1`.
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
                        - fieldPath: .subnetName
                          message: 'subnetName disagrees with networkInterfaces, which
                            replaces it: move it to the first interface'
                          rule: self.?subnetName.orValue("") == "" || !self.?networkInterfaces[?0].hasValue()
                            || self.networkInterfaces[0].?subnetName.orValue("") in
                            [self.subnetName]
                      userAssignedIdentities:
                        description: UserAssignedIdentities are attached when `identity`
                          is `UserAssigned`. The cloud provider uses the first.
                        items:
                          description: UserAssignedIdentity points to a managed identity
                            that already exists.
                          properties:
                            providerID:
                              description: ProviderID is the resource ID of the identity,
                                with or without `azure://` in front.
                              maxLength: 2048
                              type: string
                              x-kubernetes-validations:
                              - message: providerID must be the identity's resource
                                  ID, which starts with /subscriptions/
                                rule: self == "" || self.matches("(?i)^(azure://)?/subscriptions/.+")
                          type: object
                        maxItems: 1024
                        type: array
                      zoneBalance:
                        description: |-
                          ZoneBalance makes Azure refuse to scale out rather than leave the zones uneven. It needs two or more failure
                          domains on the MachinePool.
                        type: boolean
                    type: object
                    x-kubernetes-validations:
                    - message: 'pools cannot share the name of a role assignment:
                        remove roleAssignmentName and systemAssignedIdentityRole.name'
                      rule: self.?roleAssignmentName.orValue("") == "" && self.?systemAssignedIdentityRole.name.orValue("")
                        == ""
                    - message: 'capaz fills in the provider IDs of each pool: remove
                        providerID and providerIDList'
                      rule: '!has(self.providerID) && !has(self.providerIDList)'
                    - fieldPath: .userAssignedIdentities
                      message: 'userAssignedIdentities and identity: UserAssigned
                        go together: set both or neither'
                      rule: (self.identity == "UserAssigned") == (has(self.userAssignedIdentities)
                        && size(self.userAssignedIdentities) > 0)
                    - fieldPath: .systemAssignedIdentityRole
                      message: remove systemAssignedIdentityRole, or set identity
                        to SystemAssigned
                      rule: self.identity == "SystemAssigned" || [self.?systemAssignedIdentityRole.name,
                        self.?systemAssignedIdentityRole.scope, self.?systemAssignedIdentityRole.definitionID].all(v,
                        v.orValue("") == "")
                    - fieldPath: .roleAssignmentName
                      message: 'roleAssignmentName disagrees with systemAssignedIdentityRole.name,
                        which replaces it: remove roleAssignmentName'
                      rule: self.?roleAssignmentName.orValue("") == "" || self.?systemAssignedIdentityRole.name.orValue("")
                        in ["", self.roleAssignmentName]
                required:
                - spec
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
