---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azuremanagedmachinepooltemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureManagedMachinePoolTemplate
    listKind: AzureManagedMachinePoolTemplateList
    plural: azuremanagedmachinepooltemplates
    shortNames:
    - ammpt
    singular: azuremanagedmachinepooltemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureManagedMachinePoolTemplate is what a ClusterClass makes
          AzureManagedMachinePools from.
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
                description: Template is copied into each AzureManagedMachinePool.
                properties:
                  metadata:
                    description: Metadata is put on each AzureManagedMachinePool.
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
                    description: Spec has the fields that pools can have in common.
                      Changes reach every pool of the class.
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        description: AdditionalTags are put on the pool's scale set.
                          Those of the control plane are not.
                        maxProperties: 256
                        type: object
                      asoManagedClustersAgentPoolPatches:
                        description: |-
                          ASOManagedClustersAgentPoolPatches set what has no field here. Each is a JSON merge patch, in JSON or YAML, to a
                          ManagedClustersAgentPool of Azure Service Operator. They are applied in order, after all other fields.
                        items:
                          maxLength: 65536
                          type: string
                        maxItems: 64
                        type: array
                      availabilityZones:
                        description: 'AvailabilityZones spread the nodes over zones.
                          Default: no zone.'
                        items:
                          maxLength: 16
                          type: string
                        maxItems: 16
                        type: array
                      enableEncryptionAtHost:
                        description: EnableEncryptionAtHost also encrypts temporary
                          disks and disk caches.
                        type: boolean
                      enableFIPS:
                        description: EnableFIPS uses an image with FIPS 140 cryptography.
                        type: boolean
                      enableNodePublicIP:
                        description: EnableNodePublicIP gives each node a public address.
                        type: boolean
                      enableUltraSSD:
                        description: EnableUltraSSD lets the nodes attach Ultra disks.
                        type: boolean
                      kubeletConfig:
                        description: KubeletConfig tunes the kubelet.
                        properties:
                          allowedUnsafeSysctls:
                            description: |-
                              AllowedUnsafeSysctls are what pods may set, of `kernel.shm*`, `kernel.msg*`, `kernel.sem`, `fs.mqueue.*` and
                              `net.*`.
                            items:
                              maxLength: 256
                              type: string
                            maxItems: 1024
                            type: array
                          containerLogMaxFiles:
                            description: ContainerLogMaxFiles is how many log files
                              a container keeps.
                            format: int32
                            minimum: 2
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          containerLogMaxSizeMB:
                            description: ContainerLogMaxSizeMB is the size at which
                              a container's log is rotated.
                            format: int32
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          cpuCfsQuota:
                            description: CPUCfsQuota enforces containers' CPU limits.
                            type: boolean
                          cpuCfsQuotaPeriod:
                            description: CPUCfsQuotaPeriod is the period over which
                              they are enforced, such as `100ms`.
                            maxLength: 256
                            pattern: (^|ms)$
                            type: string
                          cpuManagerPolicy:
                            description: CPUManagerPolicy is `static` to give guaranteed
                              pods cores of their own.
                            enum:
                            - none
                            - static
                            type: string
                          failSwapOn:
                            description: FailSwapOn keeps the kubelet from starting
                              on a node with swap.
                            type: boolean
                          imageGcHighThreshold:
                            description: ImageGcHighThreshold is the percentage of
                              the disk in use at which images are removed.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          imageGcLowThreshold:
                            description: ImageGcLowThreshold is the percentage at
                              which that stops.
                            format: int32
                            maximum: 100
                            minimum: 0
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          podMaxPids:
                            description: PodMaxPids is the most processes in a pod,
                              or -1 for no limit.
                            format: int32
                            minimum: -1
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          topologyManagerPolicy:
                            description: TopologyManagerPolicy says how strictly pods
                              are kept on one NUMA node.
                            enum:
                            - none
                            - best-effort
                            - restricted
                            - single-numa-node
                            type: string
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .imageGcLowThreshold
                          message: 'imageGcLowThreshold is above imageGcHighThreshold:
                            lower it'
                          rule: self.?imageGcLowThreshold.orValue(0) <= self.?imageGcHighThreshold.orValue(100)
                      kubeletDiskType:
                        description: 'KubeletDiskType is the disk that holds images
                          and emptyDir volumes. Default: `OS`.'
                        enum:
                        - OS
                        - Temporary
                        type: string
                      linuxOSConfig:
                        description: LinuxOSConfig tunes the kernel.
                        properties:
                          swapFileSizeMB:
                            description: SwapFileSizeMB gives each node a swap file
                              of this size.
                            format: int32
                            minimum: 1
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          sysctls:
                            description: Sysctls are kernel parameters.
                            properties:
                              fsAioMaxNr:
                                description: FsAioMaxNr sets `fs.aio-max-nr`.
                                format: int32
                                maximum: 6553500
                                minimum: 65536
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              fsFileMax:
                                description: FsFileMax sets `fs.file-max`.
                                format: int32
                                maximum: 12000500
                                minimum: 8192
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              fsInotifyMaxUserWatches:
                                description: FsInotifyMaxUserWatches sets `fs.inotify.max_user_watches`.
                                format: int32
                                maximum: 2097152
                                minimum: 781250
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              fsNrOpen:
                                description: FsNrOpen sets `fs.nr_open`.
                                format: int32
                                maximum: 20000500
                                minimum: 8192
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              kernelThreadsMax:
                                description: KernelThreadsMax sets `kernel.threads-max`.
                                format: int32
                                maximum: 513785
                                minimum: 20
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreNetdevMaxBacklog:
                                description: NetCoreNetdevMaxBacklog sets `net.core.netdev_max_backlog`.
                                format: int32
                                maximum: 3240000
                                minimum: 1000
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreOptmemMax:
                                description: NetCoreOptmemMax sets `net.core.optmem_max`.
                                format: int32
                                maximum: 4194304
                                minimum: 20480
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreRmemDefault:
                                description: NetCoreRmemDefault sets `net.core.rmem_default`.
                                format: int32
                                maximum: 134217728
                                minimum: 212992
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreRmemMax:
                                description: NetCoreRmemMax sets `net.core.rmem_max`.
                                format: int32
                                maximum: 134217728
                                minimum: 212992
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreSomaxconn:
                                description: NetCoreSomaxconn sets `net.core.somaxconn`.
                                format: int32
                                maximum: 3240000
                                minimum: 4096
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreWmemDefault:
                                description: NetCoreWmemDefault sets `net.core.wmem_default`.
                                format: int32
                                maximum: 134217728
                                minimum: 212992
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netCoreWmemMax:
                                description: NetCoreWmemMax sets `net.core.wmem_max`.
                                format: int32
                                maximum: 134217728
                                minimum: 212992
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4IPLocalPortRange:
                                description: |-
                                  NetIpv4IPLocalPortRange sets `net.ipv4.ip_local_port_range`: a first port from 1024 to 60999, a space, and a last
                                  port from 32768 to 65000.
                                maxLength: 256
                                type: string
                              netIpv4NeighDefaultGcThresh1:
                                description: NetIpv4NeighDefaultGcThresh1 sets `net.ipv4.neigh.default.gc_thresh1`.
                                format: int32
                                maximum: 80000
                                minimum: 128
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4NeighDefaultGcThresh2:
                                description: NetIpv4NeighDefaultGcThresh2 sets `net.ipv4.neigh.default.gc_thresh2`.
                                format: int32
                                maximum: 90000
                                minimum: 512
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4NeighDefaultGcThresh3:
                                description: NetIpv4NeighDefaultGcThresh3 sets `net.ipv4.neigh.default.gc_thresh3`.
                                format: int32
                                maximum: 100000
                                minimum: 1024
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPFinTimeout:
                                description: NetIpv4TCPFinTimeout sets `net.ipv4.tcp_fin_timeout`.
                                format: int32
                                maximum: 120
                                minimum: 5
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPKeepaliveProbes:
                                description: NetIpv4TCPKeepaliveProbes sets `net.ipv4.tcp_keepalive_probes`.
                                format: int32
                                maximum: 15
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPKeepaliveTime:
                                description: NetIpv4TCPKeepaliveTime sets `net.ipv4.tcp_keepalive_time`.
                                format: int32
                                maximum: 432000
                                minimum: 30
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPMaxSynBacklog:
                                description: NetIpv4TCPMaxSynBacklog sets `net.ipv4.tcp_max_syn_backlog`.
                                format: int32
                                maximum: 3240000
                                minimum: 128
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPMaxTwBuckets:
                                description: NetIpv4TCPMaxTwBuckets sets `net.ipv4.tcp_max_tw_buckets`.
                                format: int32
                                maximum: 1440000
                                minimum: 8000
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netIpv4TCPTwReuse:
                                description: NetIpv4TCPTwReuse sets `net.ipv4.tcp_tw_reuse`.
                                type: boolean
                              netIpv4TCPkeepaliveIntvl:
                                description: NetIpv4TCPkeepaliveIntvl sets `net.ipv4.tcp_keepalive_intvl`.
                                format: int32
                                maximum: 75
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netNetfilterNfConntrackBuckets:
                                description: NetNetfilterNfConntrackBuckets sets `net.netfilter.nf_conntrack_buckets`.
                                format: int32
                                maximum: 147456
                                minimum: 65536
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              netNetfilterNfConntrackMax:
                                description: NetNetfilterNfConntrackMax sets `net.netfilter.nf_conntrack_max`.
                                format: int32
                                maximum: 1048576
                                minimum: 131072
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              vmMaxMapCount:
                                description: VMMaxMapCount sets `vm.max_map_count`.
                                format: int32
                                maximum: 262144
                                minimum: 65530
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              vmSwappiness:
                                description: VMSwappiness sets `vm.swappiness`.
                                format: int32
                                maximum: 100
                                minimum: 0
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              vmVfsCachePressure:
                                description: VMVfsCachePressure sets `vm.vfs_cache_pressure`.
                                format: int32
                                maximum: 500
                                minimum: 1
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                            type: object
                          transparentHugePageDefrag:
                            description: TransparentHugePageDefrag says when memory
                              is compacted to make one.
                            enum:
                            - always
                            - defer
                            - defer+madvise
                            - madvise
                            - never
                            type: string
                          transparentHugePageEnabled:
                            description: TransparentHugePageEnabled says when transparent
                              huge pages are used.
                            enum:
                            - always
                            - madvise
                            - never
                            type: string
                        type: object
                      maxPods:
                        description: 'MaxPods is the most pods on one node. Default:
                          AKS picks by the network plugin.'
                        format: int32
                        maximum: 250
                        minimum: 10
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      mode:
                        description: Mode is `System` for a pool that runs the cluster's
                          own pods, of which there must always be one, or `User`.
                        enum:
                        - System
                        - User
                        type: string
                      name:
                        description: |-
                          Name is the pool's name in Azure: up to 12 lower-case letters and digits, or 6 for Windows. Default: the name of
                          the object, or of the template that it was made from.
                        maxLength: 256
                        pattern: ^([a-z][a-z0-9]{0,11})?$
                        type: string
                      nodeLabels:
                        additionalProperties:
                          type: string
                        description: NodeLabels are put on the nodes. No key may begin
                          with `kubernetes.azure.com`.
                        maxProperties: 1024
                        type: object
                      nodePublicIPPrefixID:
                        description: NodePublicIPPrefixID is the resource ID of the
                          prefix that those addresses come from.
                        maxLength: 2048
                        type: string
                      osDiskSizeGB:
                        description: 'OSDiskSizeGB is the size of each node''s disk.
                          Default, also for 0: AKS picks by the VM size.'
                        format: int32
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      osDiskType:
                        default: Managed
                        description: OSDiskType is `Ephemeral` for a disk on the VM's
                          host, or `Managed`.
                        enum:
                        - Ephemeral
                        - Managed
                        type: string
                      osType:
                        default: Linux
                        description: OSType is the nodes' operating system.
                        enum:
                        - Linux
                        - Windows
                        type: string
                      scaleDownMode:
                        default: Delete
                        description: ScaleDownMode is what becomes of a VM that is
                          no longer needed.
                        enum:
                        - Deallocate
                        - Delete
                        type: string
                      scaleSetPriority:
                        description: 'ScaleSetPriority is `Spot` for VMs that Azure
                          may take back. Default: `Regular`.'
                        enum:
                        - Regular
                        - Spot
                        type: string
                      scaling:
                        description: Scaling hands the count to the autoscaler of
                          AKS. The MachinePool's replicas then follow it.
                        properties:
                          maxSize:
                            description: MaxSize is the most nodes.
                            format: int32
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                          minSize:
                            description: MinSize is the fewest nodes. A system pool
                              needs one.
                            format: int32
                            type: integer
                            x-kubernetes-validations:
                            - message: use a whole number that fits in 32 bits
                              rule: self >= -2147483648 && self <= 2147483647
                        type: object
                      sku:
                        description: SKU is the VM size, such as `Standard_D2s_v3`.
                          Nothing is built without it.
                        maxLength: 256
                        type: string
                      spotMaxPrice:
                        description: 'SpotMaxPrice is the most to pay for a spot VM,
                          in US dollars an hour. Default, also for -1: the regular
                          price.'
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      subnetName:
                        description: 'SubnetName is a subnet that exists in the control
                          plane''s network. Default: the control plane''s subnet.'
                        maxLength: 256
                        pattern: ^([a-zA-Z0-9][a-zA-Z0-9._-]{0,78}[a-zA-Z0-9])?$
                        type: string
                      taints:
                        description: Taints are put on the nodes.
                        items:
                          description: Taint keeps pods that do not tolerate it off
                            a node.
                          properties:
                            effect:
                              description: Effect is what happens to such pods.
                              enum:
                              - NoSchedule
                              - NoExecute
                              - PreferNoSchedule
                              type: string
                            key:
                              description: Key names the taint.
                              maxLength: 512
                              type: string
                            value:
                              description: Value may be empty.
                              maxLength: 256
                              type: string
                          required:
                          - effect
                          - key
                          type: object
                        maxItems: 1024
                        type: array
                    required:
                    - mode
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .osType
                      message: 'a system pool runs Linux: set mode to User'
                      rule: self.mode != "System" || self.osType == "Linux"
                    - fieldPath: .name
                      message: 'the name of a Windows pool has at most 6 characters:
                        shorten it'
                      rule: self.osType != "Windows" || size(self.?name.orValue(""))
                        <= 6
                    - fieldPath: .nodePublicIPPrefixID
                      message: 'nodePublicIPPrefixID needs enableNodePublicIP: set
                        that to true'
                      rule: self.?nodePublicIPPrefixID.orValue("") == "" || self.?enableNodePublicIP.orValue(false)
                    - fieldPath: .linuxOSConfig.swapFileSizeMB
                      message: 'the kubelet would not start with swap: set kubeletConfig.failSwapOn
                        to false'
                      rule: '!self.?linuxOSConfig.swapFileSizeMB.hasValue() || !self.?kubeletConfig.failSwapOn.orValue(true)'
                required:
                - spec
                type: object
            required:
            - template
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.template.spec.name
          message: 'a template keeps its name: restore it, or create a new template'
          rule: self.?spec.template.spec.name.orValue("") == "" || oldSelf.?spec.template.spec.name.orValue("")
            in ["", self.?spec.template.spec.name.orValue("")]
        - fieldPath: .spec.template.spec.sku
          message: 'a template keeps its sku: restore it, or create a new template'
          rule: self.?spec.template.spec.sku.orValue("") == "" || oldSelf.?spec.template.spec.sku.orValue("")
            in ["", self.?spec.template.spec.sku.orValue("")]
        - fieldPath: .spec.template.spec.osType
          message: 'a template keeps its osType: restore it, or create a new template'
          rule: self.?spec.template.spec.osType.orValue("") == "" || oldSelf.?spec.template.spec.osType.orValue("")
            in ["", self.?spec.template.spec.osType.orValue("")]
        - fieldPath: .spec.template.spec.osDiskType
          message: 'a template keeps its osDiskType: restore it, or create a new template'
          rule: self.?spec.template.spec.osDiskType.orValue("") == "" || oldSelf.?spec.template.spec.osDiskType.orValue("")
            in ["", self.?spec.template.spec.osDiskType.orValue("")]
        - fieldPath: .spec.template.spec.kubeletDiskType
          message: 'a template keeps its kubeletDiskType: restore it, or create a
            new template'
          rule: self.?spec.template.spec.kubeletDiskType.orValue("") == "" || oldSelf.?spec.template.spec.kubeletDiskType.orValue("")
            in ["", self.?spec.template.spec.kubeletDiskType.orValue("")]
        - fieldPath: .spec.template.spec.scaleSetPriority
          message: 'a template keeps its scaleSetPriority: restore it, or create a
            new template'
          rule: self.?spec.template.spec.scaleSetPriority.orValue("") == "" || oldSelf.?spec.template.spec.scaleSetPriority.orValue("")
            in ["", self.?spec.template.spec.scaleSetPriority.orValue("")]
        - fieldPath: .spec.template.spec.nodePublicIPPrefixID
          message: 'a template keeps its nodePublicIPPrefixID: restore it, or create
            a new template'
          rule: self.?spec.template.spec.nodePublicIPPrefixID.orValue("") == "" ||
            oldSelf.?spec.template.spec.nodePublicIPPrefixID.orValue("") in ["", self.?spec.template.spec.nodePublicIPPrefixID.orValue("")]
        - fieldPath: .spec.template.spec.subnetName
          message: 'a template keeps its subnetName: restore it, or create a new template'
          rule: self.?spec.template.spec.subnetName.orValue("") == "" || oldSelf.?spec.template.spec.subnetName.orValue("")
            in ["", self.?spec.template.spec.subnetName.orValue("")]
        - fieldPath: .spec.template.spec.osDiskSizeGB
          message: 'a template keeps its osDiskSizeGB: restore it, or create a new
            template'
          rule: self.?spec.template.spec.osDiskSizeGB.orValue(0) == 0 || oldSelf.?spec.template.spec.osDiskSizeGB.orValue(0)
            in [0, self.?spec.template.spec.osDiskSizeGB.orValue(0)]
        - fieldPath: .spec.template.spec.maxPods
          message: 'a template keeps its maxPods: restore it, or create a new template'
          rule: self.?spec.template.spec.maxPods.orValue(0) == 0 || oldSelf.?spec.template.spec.maxPods.orValue(0)
            in [0, self.?spec.template.spec.maxPods.orValue(0)]
        - fieldPath: .spec.template.spec.enableUltraSSD
          message: 'a template keeps its enableUltraSSD: restore it, or create a new
            template'
          rule: self.?spec.template.spec.enableUltraSSD.orValue(false) == oldSelf.?spec.template.spec.enableUltraSSD.orValue(false)
        - fieldPath: .spec.template.spec.enableNodePublicIP
          message: 'a template keeps its enableNodePublicIP: restore it, or create
            a new template'
          rule: self.?spec.template.spec.enableNodePublicIP.orValue(false) == oldSelf.?spec.template.spec.enableNodePublicIP.orValue(false)
        - fieldPath: .spec.template.spec.enableFIPS
          message: 'a template keeps its enableFIPS: restore it, or create a new template'
          rule: '!self.?spec.template.spec.enableFIPS.hasValue() || !oldSelf.?spec.template.spec.enableFIPS.hasValue()
            || self.spec.template.spec.enableFIPS == oldSelf.spec.template.spec.enableFIPS'
        - fieldPath: .spec.template.spec.enableEncryptionAtHost
          message: 'a template keeps its enableEncryptionAtHost: restore it, or create
            a new template'
          rule: '!self.?spec.template.spec.enableEncryptionAtHost.hasValue() || !oldSelf.?spec.template.spec.enableEncryptionAtHost.hasValue()
            || self.spec.template.spec.enableEncryptionAtHost == oldSelf.spec.template.spec.enableEncryptionAtHost'
        - fieldPath: .spec.template.spec.kubeletConfig
          message: 'a template keeps its kubeletConfig: restore it, or create a new
            template'
          rule: '!self.?spec.template.spec.kubeletConfig.hasValue() || !oldSelf.?spec.template.spec.kubeletConfig.hasValue()
            || self.spec.template.spec.kubeletConfig == oldSelf.spec.template.spec.kubeletConfig'
        - fieldPath: .spec.template.spec.linuxOSConfig
          message: 'a template keeps its linuxOSConfig: restore it, or create a new
            template'
          rule: '!self.?spec.template.spec.linuxOSConfig.hasValue() || !oldSelf.?spec.template.spec.linuxOSConfig.hasValue()
            || self.spec.template.spec.linuxOSConfig == oldSelf.spec.template.spec.linuxOSConfig'
        - fieldPath: .spec.template.spec.availabilityZones
          message: 'a template keeps its availabilityZones: restore it, or create
            a new template'
          rule: '!self.?spec.template.spec.availabilityZones[?0].hasValue() || !oldSelf.?spec.template.spec.availabilityZones[?0].hasValue()
            || sets.equivalent(self.spec.template.spec.availabilityZones, oldSelf.spec.template.spec.availabilityZones)'
    served: true
    storage: true
