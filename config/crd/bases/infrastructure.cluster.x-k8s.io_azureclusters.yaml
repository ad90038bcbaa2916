---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: ""
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azureclusters.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureCluster
    listKind: AzureClusterList
    plural: azureclusters
    singular: azurecluster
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
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.location
      name: Location
      priority: 1
      type: string
    - jsonPath: .spec.controlPlaneEndpoint.host
      name: Endpoint
      priority: 1
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: 'AzureCluster is the Azure infrastructure that a cluster''s machines
          share: resource group, network and load balancers.'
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
            description: Spec is what to build. In its defaults, `<name>` is the name
              of the AzureCluster.
            properties:
              additionalTags:
                additionalProperties:
                  type: string
                description: AdditionalTags are put on the resources of the cluster
                  and of its machines.
                maxProperties: 256
                type: object
              azureEnvironment:
                description: 'AzureEnvironment is the cloud: `AzurePublicCloud` (default),
                  `AzureChinaCloud` or `AzureUSGovernmentCloud`.'
                maxLength: 256
                type: string
              bastionSpec:
                description: BastionSpec describes a way in to machines that have
                  no public address.
                properties:
                  azureBastion:
                    description: AzureBastion adds an Azure Bastion host to the network,
                      even if empty.
                    properties:
                      enableTunneling:
                        default: false
                        description: EnableTunneling admits native SSH and RDP clients.
                          It needs the `Standard` tier.
                        type: boolean
                      name:
                        description: 'Name is the name of the host. Default: `<name>-azure-bastion`.'
                        maxLength: 256
                        type: string
                      publicIP:
                        description: PublicIP is the host's address. Its name defaults
                          to `<name>-azure-bastion-pip`.
                        properties:
                          dnsName:
                            description: |-
                              DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                              server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                            maxLength: 512
                            type: string
                          ipTags:
                            description: IPTags ask Azure for an address from a particular
                              range.
                            items:
                              description: IPTag selects a range of public addresses.
                              properties:
                                tag:
                                  description: Tag is its value, such as `Internet`.
                                  maxLength: 256
                                  type: string
                                type:
                                  description: Type is the sort of tag, such as `RoutingPreference`.
                                  maxLength: 256
                                  type: string
                              required:
                              - tag
                              - type
                              type: object
                            maxItems: 1024
                            type: array
                          name:
                            description: Name is the name of the address resource.
                            maxLength: 256
                            type: string
                        type: object
                      sku:
                        default: Basic
                        description: SKU is the tier of the host.
                        enum:
                        - Basic
                        - Standard
                        type: string
                      subnet:
                        description: Subnet is the host's subnet, which Azure requires
                          to be named `AzureBastionSubnet`.
                        properties:
                          cidrBlocks:
                            description: |-
                              CIDRBlocks are the address ranges. Default: `10.<i>.0.0/16` for nodes, `10.255.255.192/26` for the bastion, and
                              otherwise `10.0.0.0/16`.
                            items:
                              description: CIDR is an address range, such as `10.0.0.0/16`.
                              format: cidr
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: use an address range such as 10.0.0.0/16
                                rule: self.size() > 0
                            maxItems: 1024
                            type: array
                          id:
                            description: |-
                              ID is the subnet's Azure resource ID, which capaz fills in. Setting it yourself turns off the default
                              NAT gateway.
                            maxLength: 2048
                            type: string
                          name:
                            default: ""
                            description: |-
                              Name is the name of the subnet. Default, by role: `<name>-controlplane-subnet`, `<name>-node-subnet-<i>`,
                              `<name>-subnet` or `AzureBastionSubnet`. At most one subnet in a list can go without.
                            maxLength: 256
                            pattern: ^[-\w.]*$
                            type: string
                          natGateway:
                            description: NatGateway carries the outbound traffic of
                              a `node` or `cluster` subnet.
                            properties:
                              id:
                                description: 'ID has no effect: CAPZ wrote the gateway''s
                                  resource ID here.'
                                maxLength: 2048
                                type: string
                              ip:
                                description: IP is the gateway's public address. Its
                                  name defaults to `pip-<gateway name>`.
                                properties:
                                  dnsName:
                                    description: |-
                                      DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                                      server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                                    maxLength: 512
                                    type: string
                                  ipTags:
                                    description: IPTags ask Azure for an address from
                                      a particular range.
                                    items:
                                      description: IPTag selects a range of public
                                        addresses.
                                      properties:
                                        tag:
                                          description: Tag is its value, such as `Internet`.
                                          maxLength: 256
                                          type: string
                                        type:
                                          description: Type is the sort of tag, such
                                            as `RoutingPreference`.
                                          maxLength: 256
                                          type: string
                                      required:
                                      - tag
                                      - type
                                      type: object
                                    maxItems: 1024
                                    type: array
                                  name:
                                    description: Name is the name of the address resource.
                                    maxLength: 256
                                    type: string
                                type: object
                              name:
                                description: |-
                                  Name is the name of the gateway. Default: `<name>-node-natgw-<i>`, or `<name>-natgw` for a `cluster` subnet;
                                  none if the subnet was given an `id`, or is a node subnet with an IPv6 range.
                                maxLength: 256
                                type: string
                                x-kubernetes-validations:
                                - message: 'natGateway.name cannot change: restore
                                    it, or add a new subnet'
                                  rule: self == "" || oldSelf in ["", self]
                              zones:
                                description: Zones pins the gateway to an availability
                                  zone.
                                items:
                                  maxLength: 256
                                  type: string
                                maxItems: 1024
                                type: array
                            type: object
                          privateEndpoints:
                            description: PrivateEndpoints give other services an address
                              in the subnet.
                            items:
                              description: PrivateEndpointSpec describes a private
                                endpoint.
                              properties:
                                applicationSecurityGroups:
                                  description: ApplicationSecurityGroups are the resource
                                    IDs of groups for the endpoint to join.
                                  items:
                                    maxLength: 2048
                                    type: string
                                  maxItems: 1024
                                  type: array
                                customNetworkInterfaceName:
                                  description: 'CustomNetworkInterfaceName names the
                                    endpoint''s network interface. Default: Azure
                                    picks.'
                                  maxLength: 256
                                  type: string
                                location:
                                  description: Location is the region of the endpoint,
                                    which must be that of the network.
                                  maxLength: 256
                                  type: string
                                manualApproval:
                                  description: ManualApproval asks the service's owner
                                    to approve the connections, for when the identity
                                    may not.
                                  type: boolean
                                name:
                                  description: Name is the name of the endpoint.
                                  maxLength: 256
                                  pattern: ^[-\w.]*$
                                  type: string
                                privateIPAddresses:
                                  description: |-
                                    PrivateIPAddresses are fixed addresses in the subnet. With `groupIDs`, list one for each group ID in their order,
                                    and two for `registry`. Default: Azure picks.
                                  items:
                                    maxLength: 64
                                    type: string
                                  maxItems: 1024
                                  type: array
                                privateLinkServiceConnections:
                                  description: PrivateLinkServiceConnections are what
                                    the endpoint leads to.
                                  items:
                                    description: PrivateLinkServiceConnection joins
                                      a private endpoint to a service.
                                    properties:
                                      groupIDs:
                                        description: GroupIDs pick the parts of the
                                          service to connect to, such as `blob`.
                                        items:
                                          maxLength: 256
                                          type: string
                                        maxItems: 1024
                                        type: array
                                      name:
                                        description: Name is the name of the connection.
                                        maxLength: 256
                                        pattern: ^[-\w.]*$
                                        type: string
                                      privateLinkServiceID:
                                        description: PrivateLinkServiceID is the resource
                                          ID of the service.
                                        maxLength: 2048
                                        type: string
                                      requestMessage:
                                        description: RequestMessage is shown to whoever
                                          approves the connection.
                                        maxLength: 140
                                        type: string
                                    type: object
                                  maxItems: 1024
                                  type: array
                              required:
                              - name
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-map-keys:
                            - name
                            x-kubernetes-list-type: map
                          role:
                            description: |-
                              Role says which machines use the subnet; `cluster` serves both control plane and nodes. Only the bastion's
                              subnet can go without.
                            enum:
                            - node
                            - control-plane
                            - bastion
                            - cluster
                            - ""
                            type: string
                          routeTable:
                            description: RouteTable holds the cloud provider's pod
                              routes. capaz manages it only in a network that the
                              cluster owns.
                            properties:
                              id:
                                description: ID has no effect.
                                maxLength: 2048
                                type: string
                              name:
                                description: |-
                                  Name is the name of the table. Default: `<name>-node-routetable`, or `<name>-routetable` for a `cluster` subnet.
                                  The control plane subnet shares the table of the first node subnet.
                                maxLength: 256
                                type: string
                                x-kubernetes-validations:
                                - message: 'routeTable.name cannot change: restore
                                    it, or add a new subnet'
                                  rule: self == "" || oldSelf in ["", self]
                            type: object
                          securityGroup:
                            description: SecurityGroup filters the subnet's traffic.
                              capaz manages it only in a network that the cluster
                              owns.
                            properties:
                              id:
                                description: ID has no effect.
                                maxLength: 2048
                                type: string
                              name:
                                description: |-
                                  Name is the name of the group. Default, by the subnet's role: `<name>-controlplane-nsg`, `<name>-node-nsg` or
                                  `<name>-nsg`.
                                maxLength: 256
                                type: string
                                x-kubernetes-validations:
                                - message: 'securityGroup.name cannot change: restore
                                    it, or add a new subnet'
                                  rule: self == "" || oldSelf in ["", self]
                              securityRules:
                                description: |-
                                  SecurityRules are kept in the group beside rules that others add. The control plane's group also admits SSH and
                                  the API server port from anywhere, each unless a rule here has exactly that port as its `destinationPorts`.
                                items:
                                  description: SecurityRule allows or denies some
                                    traffic.
                                  properties:
                                    action:
                                      default: Allow
                                      description: Action is what happens to traffic
                                        that matches.
                                      enum:
                                      - Allow
                                      - Deny
                                      type: string
                                    description:
                                      description: Description is a note that Azure
                                        shows with the rule.
                                      maxLength: 512
                                      type: string
                                    destination:
                                      description: Destination is an address, a CIDR
                                        range, a service tag or `*`.
                                      maxLength: 256
                                      type: string
                                    destinationPorts:
                                      description: DestinationPorts is a port, a range
                                        such as `1024-2048`, or `*`.
                                      maxLength: 256
                                      type: string
                                    direction:
                                      description: 'Direction is the way the traffic
                                        flows. Default: `Inbound`.'
                                      enum:
                                      - Inbound
                                      - Outbound
                                      - ""
                                      type: string
                                    name:
                                      description: Name is the name of the rule.
                                      maxLength: 256
                                      type: string
                                    priority:
                                      description: 'Priority orders the rules: the
                                        lowest number that matches decides.'
                                      format: int32
                                      maximum: 4096
                                      minimum: 100
                                      type: integer
                                      x-kubernetes-validations:
                                      - message: use a whole number that fits in 32
                                          bits
                                        rule: self <= 2147483647
                                    protocol:
                                      description: Protocol is the protocol to match,
                                        or `*` for any.
                                      enum:
                                      - Tcp
                                      - Udp
                                      - Icmp
                                      - '*'
                                      type: string
                                    source:
                                      description: Source is an address, a CIDR range,
                                        a service tag or `*`.
                                      maxLength: 256
                                      type: string
                                    sourcePorts:
                                      description: SourcePorts is a port, a range
                                        such as `1024-2048`, or `*`.
                                      maxLength: 256
                                      type: string
                                    sources:
                                      description: Sources are several addresses or
                                        CIDR ranges, in place of `source`.
                                      items:
                                        maxLength: 256
                                        type: string
                                      maxItems: 8192
                                      type: array
                                  required:
                                  - name
                                  - priority
                                  - protocol
                                  type: object
                                  x-kubernetes-validations:
                                  - message: 'source and sources exclude each other:
                                      remove one'
                                    rule: '!(has(self.source) && has(self.sources))'
                                maxItems: 1024
                                type: array
                                x-kubernetes-list-map-keys:
                                - name
                                x-kubernetes-list-type: map
                              tags:
                                additionalProperties:
                                  type: string
                                description: Tags has no effect. To set tags, use
                                  `additionalTags`.
                                maxProperties: 256
                                type: object
                            type: object
                          serviceEndpoints:
                            description: ServiceEndpoints route traffic for Azure
                              services over Azure's own network.
                            items:
                              description: ServiceEndpointSpec describes a service
                                endpoint.
                              properties:
                                locations:
                                  description: Locations are the regions in which
                                    to reach it, or `*` for all.
                                  items:
                                    maxLength: 256
                                    pattern: ^(\*|[a-z][a-z0-9]*)$
                                    type: string
                                  maxItems: 1024
                                  minItems: 1
                                  type: array
                                service:
                                  description: Service is the Azure service, such
                                    as `Microsoft.Storage`.
                                  maxLength: 256
                                  pattern: ^Microsoft\.[a-zA-Z][a-zA-Z0-9.]*$
                                  type: string
                              required:
                              - locations
                              - service
                              type: object
                            maxItems: 1024
                            type: array
                            x-kubernetes-list-map-keys:
                            - service
                            x-kubernetes-list-type: map
                        type: object
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .enableTunneling
                      message: 'enableTunneling needs the Standard tier: set sku to
                        Standard'
                      rule: '!self.enableTunneling || self.sku == "Standard"'
                type: object
              cloudProviderConfigOverrides:
                description: CloudProviderConfigOverrides are added to the `azure.json`
                  that capaz writes for the nodes.
                properties:
                  backOffs:
                    description: BackOffs say how it retries.
                    properties:
                      cloudProviderBackoff:
                        description: CloudProviderBackoff turns retries on.
                        type: boolean
                      cloudProviderBackoffDuration:
                        description: CloudProviderBackoffDuration is the first wait,
                          in seconds.
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 64 bits
                          rule: type(self) == int
                      cloudProviderBackoffExponent:
                        description: CloudProviderBackoffExponent multiplies the wait
                          after each retry.
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      cloudProviderBackoffJitter:
                        description: CloudProviderBackoffJitter is the largest random
                          share to add to a wait.
                        maxLength: 64
                        pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                        x-kubernetes-int-or-string: true
                      cloudProviderBackoffRetries:
                        description: CloudProviderBackoffRetries is the most retries
                          of one request.
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 64 bits
                          rule: type(self) == int
                    type: object
                  rateLimits:
                    description: RateLimits cap its request rates. Of two entries
                      with one name, the later counts.
                    items:
                      description: RateLimitSpec is the rate limit of one of the cloud
                        provider's clients.
                      properties:
                        config:
                          description: Config is the limit.
                          properties:
                            cloudProviderRateLimit:
                              description: CloudProviderRateLimit turns the limit
                                on.
                              type: boolean
                            cloudProviderRateLimitBucket:
                              description: CloudProviderRateLimitBucket is the largest
                                burst of reads.
                              type: integer
                              x-kubernetes-validations:
                              - message: use a whole number that fits in 64 bits
                                rule: type(self) == int
                            cloudProviderRateLimitBucketWrite:
                              description: CloudProviderRateLimitBucketWrite is the
                                largest burst of writes.
                              type: integer
                              x-kubernetes-validations:
                              - message: use a whole number that fits in 64 bits
                                rule: type(self) == int
                            cloudProviderRateLimitQPS:
                              description: CloudProviderRateLimitQPS is the steady
                                number of reads a second.
                              maxLength: 64
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                            cloudProviderRateLimitQPSWrite:
                              description: CloudProviderRateLimitQPSWrite is the steady
                                number of writes a second.
                              maxLength: 64
                              pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                              x-kubernetes-int-or-string: true
                          type: object
                        name:
                          description: Name picks the client. `defaultRateLimit` covers
                            those with no entry of their own.
                          enum:
                          - defaultRateLimit
                          - routeRateLimit
                          - subnetsRateLimit
                          - interfaceRateLimit
                          - routeTableRateLimit
                          - loadBalancerRateLimit
                          - publicIPAddressRateLimit
                          - securityGroupRateLimit
                          - virtualMachineRateLimit
                          - storageAccountRateLimit
                          - diskRateLimit
                          - snapshotRateLimit
                          - virtualMachineScaleSetRateLimit
                          - virtualMachineSizesRateLimit
                          - availabilitySetRateLimit
                          type: string
                      required:
                      - name
                      type: object
                    maxItems: 1024
                    type: array
                type: object
              controlPlaneEnabled:
                default: true
                description: |-
                  ControlPlaneEnabled is false when the control plane runs elsewhere. No API server load balancer or control
                  plane subnet is then built, and someone else must set `controlPlaneEndpoint`.
                type: boolean
              controlPlaneEndpoint:
                description: ControlPlaneEndpoint is where the API server is reached.
                  capaz fills in the parts left empty.
                properties:
                  host:
                    description: 'Host is a DNS name or an IP address. Default: the
                      DNS name of the API server load balancer.'
                    maxLength: 512
                    type: string
                  port:
                    description: |-
                      Port is also the port that the load balancer listens on. Default: the Cluster's
                      `clusterNetwork.apiServerPort`, or 6443.
                    format: int32
                    maximum: 65535
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                type: object
              extendedLocation:
                description: ExtendedLocation places the cluster in an edge zone.
                  It needs the `EdgeZone` feature gate.
                properties:
                  name:
                    description: Name is the name of the site.
                    maxLength: 256
                    type: string
                  type:
                    description: Type is the sort of site.
                    enum:
                    - EdgeZone
                    type: string
                required:
                - name
                - type
                type: object
              failureDomains:
                additionalProperties:
                  description: FailureDomainSpec describes an availability zone.
                  properties:
                    attributes:
                      additionalProperties:
                        type: string
                      description: Attributes are free-form notes. capaz does not
                        read them.
                      type: object
                    controlPlane:
                      description: ControlPlane allows control plane machines in the
                        zone.
                      type: boolean
                  type: object
                description: |-
                  FailureDomains keeps control plane machines out of a zone that is listed without `controlPlane: true`.
                  It cannot add or hide a zone.
                maxProperties: 1024
                type: object
              identityRef:
                description: IdentityRef names the AzureClusterIdentity to sign in
                  with. Nothing is built without it.
                properties:
                  apiVersion:
                    description: APIVersion has no effect.
                    maxLength: 256
                    type: string
                  fieldPath:
                    description: FieldPath has no effect.
                    maxLength: 256
                    type: string
                  kind:
                    description: Kind is `AzureClusterIdentity`, or empty.
                    maxLength: 256
                    type: string
                    x-kubernetes-validations:
                    - message: 'only an AzureClusterIdentity can be named: set kind
                        to that, or leave it out'
                      rule: self in ["", "AzureClusterIdentity"]
                  name:
                    description: Name is the name of the identity.
                    maxLength: 256
                    type: string
                  namespace:
                    description: 'Namespace is the namespace of the identity. Default:
                      that of the referring object.'
                    maxLength: 256
                    type: string
                  resourceVersion:
                    description: ResourceVersion has no effect.
                    maxLength: 256
                    type: string
                  uid:
                    description: UID has no effect.
                    maxLength: 256
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              location:
                description: Location is the Azure region, such as `westeurope`. Nothing
                  is built without it.
                maxLength: 256
                type: string
              networkSpec:
                description: NetworkSpec describes the network and the load balancers.
                properties:
                  additionalAPIServerLBPorts:
                    description: AdditionalAPIServerLBPorts are further TCP ports
                      to forward to the control plane. Open them with security rules.
                    items:
                      description: LoadBalancerPort is a TCP port that a load balancer
                        forwards.
                      properties:
                        name:
                          description: Name is the name of the load balancing rule.
                          maxLength: 256
                          type: string
                        port:
                          description: Port is the port on both the load balancer
                            and the machines.
                          format: int32
                          maximum: 65535
                          minimum: 1
                          type: integer
                          x-kubernetes-validations:
                          - message: use a whole number that fits in 32 bits
                            rule: self >= -2147483648 && self <= 2147483647
                      required:
                      - name
                      - port
                      type: object
                    maxItems: 1024
                    type: array
                  apiServerLB:
                    description: 'APIServerLB is the load balancer in front of the
                      API servers. Default: a public one.'
                    properties:
                      availabilityZones:
                        description: |-
                          AvailabilityZones are the zones of the frontends. Default: all of the region's for a public address, and none
                          for a private one.
                        items:
                          maxLength: 1
                          pattern: ^[1-3]$
                          type: string
                        maxItems: 3
                        type: array
                        x-kubernetes-list-type: set
                        x-kubernetes-validations:
                        - message: 'Azure cannot move a frontend to other zones: restore
                            availabilityZones'
                          rule: size(self) == 0 || size(oldSelf) == 0 || self == oldSelf
                      backendPool:
                        description: BackendPool is the pool that machines join.
                        properties:
                          name:
                            description: |-
                              Name is the name of the pool. Default: `<load balancer>-backendPool` for the API server,
                              `<load balancer>-outboundBackendPool` for node outbound and `<name>-outbound-lb-outboundBackendPool` for control
                              plane outbound.
                            maxLength: 256
                            type: string
                        type: object
                      frontendIPs:
                        description: |-
                          FrontendIPs are the API server's addresses. Default: the public IP `pip-<name>-apiserver`, or `10.0.0.100` if
                          internal. An outbound load balancer takes its frontends from `frontendIPsCount` instead.
                        items:
                          description: FrontendIP is an address of a load balancer.
                          properties:
                            name:
                              description: Name is the name of the frontend.
                              maxLength: 256
                              type: string
                            privateIP:
                              description: PrivateIP is the address of an internal
                                frontend, in the control plane subnet.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: privateIP must be an IP address, such as
                                  10.0.0.100
                                rule: self == "" || isIP(self)
                            publicIP:
                              description: PublicIP is the address of a public frontend.
                              properties:
                                dnsName:
                                  description: |-
                                    DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                                    server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                                  maxLength: 512
                                  type: string
                                ipTags:
                                  description: IPTags ask Azure for an address from
                                    a particular range.
                                  items:
                                    description: IPTag selects a range of public addresses.
                                    properties:
                                      tag:
                                        description: Tag is its value, such as `Internet`.
                                        maxLength: 256
                                        type: string
                                      type:
                                        description: Type is the sort of tag, such
                                          as `RoutingPreference`.
                                        maxLength: 256
                                        type: string
                                    required:
                                    - tag
                                    - type
                                    type: object
                                  maxItems: 1024
                                  type: array
                                name:
                                  description: Name is the name of the address resource.
                                  maxLength: 256
                                  type: string
                              type: object
                          type: object
                        maxItems: 1024
                        type: array
                      frontendIPsCount:
                        description: 'FrontendIPsCount is how many public addresses
                          an outbound load balancer has. Default: 1.'
                        format: int32
                        maximum: 1024
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      id:
                        description: ID has no effect.
                        maxLength: 2048
                        type: string
                      idleTimeoutInMinutes:
                        description: 'IdleTimeoutInMinutes is how long a silent connection
                          is kept. Default: 4.'
                        format: int32
                        maximum: 120
                        minimum: 4
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      name:
                        description: |-
                          Name is the name of the load balancer. Default: `<name>-public-lb` or `<name>-internal-lb` for the API server,
                          `<name>` for node outbound and `<name>-outbound-lb` for control plane outbound.
                        maxLength: 256
                        type: string
                      sku:
                        description: SKU is `Standard`, the default and only choice.
                        maxLength: 256
                        type: string
                      type:
                        description: Type is `Public` (default) or `Internal`. An
                          outbound load balancer is always public.
                        maxLength: 256
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - fieldPath: .type
                      message: set type to Public or Internal
                      rule: self.?type.orValue("") in ["", "Public", "Internal"]
                    - fieldPath: .sku
                      message: set sku to Standard, or leave it out
                      rule: self.?sku.orValue("") in ["", "Standard"]
                    - fieldPath: .frontendIPsCount
                      message: 'the API server has one public address: remove frontendIPsCount'
                      rule: self.?frontendIPsCount.orValue(1) == 1 || self.?type.orValue("")
                        == "Internal"
                    - fieldPath: .frontendIPs
                      message: 'an Internal load balancer has no public address: remove
                        publicIP, or set type to Public'
                      rule: self.?type.orValue("") != "Internal" || !has(self.frontendIPs)
                        || !self.frontendIPs.exists(f, has(f.publicIP))
                  controlPlaneOutboundLB:
                    description: |-
                      ControlPlaneOutboundLB carries outbound traffic for control plane machines behind an internal load balancer.
                      Default: none.
                    properties:
                      availabilityZones:
                        description: |-
                          AvailabilityZones are the zones of the frontends. Default: all of the region's for a public address, and none
                          for a private one.
                        items:
                          maxLength: 1
                          pattern: ^[1-3]$
                          type: string
                        maxItems: 3
                        type: array
                        x-kubernetes-list-type: set
                        x-kubernetes-validations:
                        - message: 'Azure cannot move a frontend to other zones: restore
                            availabilityZones'
                          rule: size(self) == 0 || size(oldSelf) == 0 || self == oldSelf
                      backendPool:
                        description: BackendPool is the pool that machines join.
                        properties:
                          name:
                            description: |-
                              Name is the name of the pool. Default: `<load balancer>-backendPool` for the API server,
                              `<load balancer>-outboundBackendPool` for node outbound and `<name>-outbound-lb-outboundBackendPool` for control
                              plane outbound.
                            maxLength: 256
                            type: string
                        type: object
                      frontendIPs:
                        description: |-
                          FrontendIPs are the API server's addresses. Default: the public IP `pip-<name>-apiserver`, or `10.0.0.100` if
                          internal. An outbound load balancer takes its frontends from `frontendIPsCount` instead.
                        items:
                          description: FrontendIP is an address of a load balancer.
                          properties:
                            name:
                              description: Name is the name of the frontend.
                              maxLength: 256
                              type: string
                            privateIP:
                              description: PrivateIP is the address of an internal
                                frontend, in the control plane subnet.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: privateIP must be an IP address, such as
                                  10.0.0.100
                                rule: self == "" || isIP(self)
                            publicIP:
                              description: PublicIP is the address of a public frontend.
                              properties:
                                dnsName:
                                  description: |-
                                    DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                                    server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                                  maxLength: 512
                                  type: string
                                ipTags:
                                  description: IPTags ask Azure for an address from
                                    a particular range.
                                  items:
                                    description: IPTag selects a range of public addresses.
                                    properties:
                                      tag:
                                        description: Tag is its value, such as `Internet`.
                                        maxLength: 256
                                        type: string
                                      type:
                                        description: Type is the sort of tag, such
                                          as `RoutingPreference`.
                                        maxLength: 256
                                        type: string
                                    required:
                                    - tag
                                    - type
                                    type: object
                                  maxItems: 1024
                                  type: array
                                name:
                                  description: Name is the name of the address resource.
                                  maxLength: 256
                                  type: string
                              type: object
                          type: object
                        maxItems: 1024
                        type: array
                      frontendIPsCount:
                        description: 'FrontendIPsCount is how many public addresses
                          an outbound load balancer has. Default: 1.'
                        format: int32
                        maximum: 1024
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      id:
                        description: ID has no effect.
                        maxLength: 2048
                        type: string
                      idleTimeoutInMinutes:
                        description: 'IdleTimeoutInMinutes is how long a silent connection
                          is kept. Default: 4.'
                        format: int32
                        maximum: 120
                        minimum: 4
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      name:
                        description: |-
                          Name is the name of the load balancer. Default: `<name>-public-lb` or `<name>-internal-lb` for the API server,
                          `<name>` for node outbound and `<name>-outbound-lb` for control plane outbound.
                        maxLength: 256
                        type: string
                      sku:
                        description: SKU is `Standard`, the default and only choice.
                        maxLength: 256
                        type: string
                      type:
                        description: Type is `Public` (default) or `Internal`. An
                          outbound load balancer is always public.
                        maxLength: 256
                        type: string
                    type: object
                  nodeOutboundLB:
                    description: |-
                      NodeOutboundLB carries outbound traffic for nodes whose subnet has no NAT gateway. Default: none, unless a node
                      subnet has an IPv6 range and the API server load balancer is public.
                    properties:
                      availabilityZones:
                        description: |-
                          AvailabilityZones are the zones of the frontends. Default: all of the region's for a public address, and none
                          for a private one.
                        items:
                          maxLength: 1
                          pattern: ^[1-3]$
                          type: string
                        maxItems: 3
                        type: array
                        x-kubernetes-list-type: set
                        x-kubernetes-validations:
                        - message: 'Azure cannot move a frontend to other zones: restore
                            availabilityZones'
                          rule: size(self) == 0 || size(oldSelf) == 0 || self == oldSelf
                      backendPool:
                        description: BackendPool is the pool that machines join.
                        properties:
                          name:
                            description: |-
                              Name is the name of the pool. Default: `<load balancer>-backendPool` for the API server,
                              `<load balancer>-outboundBackendPool` for node outbound and `<name>-outbound-lb-outboundBackendPool` for control
                              plane outbound.
                            maxLength: 256
                            type: string
                        type: object
                      frontendIPs:
                        description: |-
                          FrontendIPs are the API server's addresses. Default: the public IP `pip-<name>-apiserver`, or `10.0.0.100` if
                          internal. An outbound load balancer takes its frontends from `frontendIPsCount` instead.
                        items:
                          description: FrontendIP is an address of a load balancer.
                          properties:
                            name:
                              description: Name is the name of the frontend.
                              maxLength: 256
                              type: string
                            privateIP:
                              description: PrivateIP is the address of an internal
                                frontend, in the control plane subnet.
                              maxLength: 64
                              type: string
                              x-kubernetes-validations:
                              - message: privateIP must be an IP address, such as
                                  10.0.0.100
                                rule: self == "" || isIP(self)
                            publicIP:
                              description: PublicIP is the address of a public frontend.
                              properties:
                                dnsName:
                                  description: |-
                                    DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                                    server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                                  maxLength: 512
                                  type: string
                                ipTags:
                                  description: IPTags ask Azure for an address from
                                    a particular range.
                                  items:
                                    description: IPTag selects a range of public addresses.
                                    properties:
                                      tag:
                                        description: Tag is its value, such as `Internet`.
                                        maxLength: 256
                                        type: string
                                      type:
                                        description: Type is the sort of tag, such
                                          as `RoutingPreference`.
                                        maxLength: 256
                                        type: string
                                    required:
                                    - tag
                                    - type
                                    type: object
                                  maxItems: 1024
                                  type: array
                                name:
                                  description: Name is the name of the address resource.
                                  maxLength: 256
                                  type: string
                              type: object
                          type: object
                        maxItems: 1024
                        type: array
                      frontendIPsCount:
                        description: 'FrontendIPsCount is how many public addresses
                          an outbound load balancer has. Default: 1.'
                        format: int32
                        maximum: 1024
                        minimum: 0
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      id:
                        description: ID has no effect.
                        maxLength: 2048
                        type: string
                      idleTimeoutInMinutes:
                        description: 'IdleTimeoutInMinutes is how long a silent connection
                          is kept. Default: 4.'
                        format: int32
                        maximum: 120
                        minimum: 4
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                      name:
                        description: |-
                          Name is the name of the load balancer. Default: `<name>-public-lb` or `<name>-internal-lb` for the API server,
                          `<name>` for node outbound and `<name>-outbound-lb` for control plane outbound.
                        maxLength: 256
                        type: string
                      sku:
                        description: SKU is `Standard`, the default and only choice.
                        maxLength: 256
                        type: string
                      type:
                        description: Type is `Public` (default) or `Internal`. An
                          outbound load balancer is always public.
                        maxLength: 256
                        type: string
                    type: object
                  privateDNSZone:
                    description: |-
                      PrivateDNSZone says whether an internal API server load balancer gets a private DNS zone. Default: `System`,
                      which makes one.
                    enum:
                    - System
                    - None
                    type: string
                  privateDNSZoneName:
                    description: 'PrivateDNSZoneName is the zone that holds the record
                      `apiserver`. Default: `<Cluster name>.capz.io`.'
                    maxLength: 512
                    pattern: ^(\w[-\w]{0,62}(\.\w[-\w]{0,62})*[._]?)?$
                    type: string
                  privateDNSZoneResourceGroup:
                    description: 'PrivateDNSZoneResourceGroup is the group of that
                      zone. Default: the cluster''s.'
                    maxLength: 256
                    pattern: ^[-\pL\pN_.()]*$
                    type: string
                  subnets:
                    description: |-
                      Subnets are the subnets of the network. Unless one has the role `cluster`, a control plane subnet and a node
                      subnet are added where the list has none.
                    items:
                      description: SubnetSpec describes a subnet. In its defaults,
                        `<i>` counts the declared node subnets from 1.
                      properties:
                        cidrBlocks:
                          description: |-
                            CIDRBlocks are the address ranges. Default: `10.<i>.0.0/16` for nodes, `10.255.255.192/26` for the bastion, and
                            otherwise `10.0.0.0/16`.
                          items:
                            description: CIDR is an address range, such as `10.0.0.0/16`.
                            format: cidr
                            maxLength: 64
                            type: string
                            x-kubernetes-validations:
                            - message: use an address range such as 10.0.0.0/16
                              rule: self.size() > 0
                          maxItems: 1024
                          type: array
                        id:
                          description: |-
                            ID is the subnet's Azure resource ID, which capaz fills in. Setting it yourself turns off the default
                            NAT gateway.
                          maxLength: 2048
                          type: string
                        name:
                          default: ""
                          description: |-
                            Name is the name of the subnet. Default, by role: `<name>-controlplane-subnet`, `<name>-node-subnet-<i>`,
                            `<name>-subnet` or `AzureBastionSubnet`. At most one subnet in a list can go without.
                          maxLength: 256
                          pattern: ^[-\w.]*$
                          type: string
                        natGateway:
                          description: NatGateway carries the outbound traffic of
                            a `node` or `cluster` subnet.
                          properties:
                            id:
                              description: 'ID has no effect: CAPZ wrote the gateway''s
                                resource ID here.'
                              maxLength: 2048
                              type: string
                            ip:
                              description: IP is the gateway's public address. Its
                                name defaults to `pip-<gateway name>`.
                              properties:
                                dnsName:
                                  description: |-
                                    DNSName is the address's full DNS name; Azure registers the part before the first dot. Default: for the API
                                    server `<Cluster name>-<hash>.<location>.<the cloud's suffix>`, and otherwise none.
                                  maxLength: 512
                                  type: string
                                ipTags:
                                  description: IPTags ask Azure for an address from
                                    a particular range.
                                  items:
                                    description: IPTag selects a range of public addresses.
                                    properties:
                                      tag:
                                        description: Tag is its value, such as `Internet`.
                                        maxLength: 256
                                        type: string
                                      type:
                                        description: Type is the sort of tag, such
                                          as `RoutingPreference`.
                                        maxLength: 256
                                        type: string
                                    required:
                                    - tag
                                    - type
                                    type: object
                                  maxItems: 1024
                                  type: array
                                name:
                                  description: Name is the name of the address resource.
                                  maxLength: 256
                                  type: string
                              type: object
                            name:
                              description: |-
                                Name is the name of the gateway. Default: `<name>-node-natgw-<i>`, or `<name>-natgw` for a `cluster` subnet;
                                none if the subnet was given an `id`, or is a node subnet with an IPv6 range.
                              maxLength: 256
                              type: string
                              x-kubernetes-validations:
                              - message: 'natGateway.name cannot change: restore it,
                                  or add a new subnet'
                                rule: self == "" || oldSelf in ["", self]
                            zones:
                              description: Zones pins the gateway to an availability
                                zone.
                              items:
                                maxLength: 256
                                type: string
                              maxItems: 1024
                              type: array
                          type: object
                        privateEndpoints:
                          description: PrivateEndpoints give other services an address
                            in the subnet.
                          items:
                            description: PrivateEndpointSpec describes a private endpoint.
                            properties:
                              applicationSecurityGroups:
                                description: ApplicationSecurityGroups are the resource
                                  IDs of groups for the endpoint to join.
                                items:
                                  maxLength: 2048
                                  type: string
                                maxItems: 1024
                                type: array
                              customNetworkInterfaceName:
                                description: 'CustomNetworkInterfaceName names the
                                  endpoint''s network interface. Default: Azure picks.'
                                maxLength: 256
                                type: string
                              location:
                                description: Location is the region of the endpoint,
                                  which must be that of the network.
                                maxLength: 256
                                type: string
                              manualApproval:
                                description: ManualApproval asks the service's owner
                                  to approve the connections, for when the identity
                                  may not.
                                type: boolean
                              name:
                                description: Name is the name of the endpoint.
                                maxLength: 256
                                pattern: ^[-\w.]*$
                                type: string
                              privateIPAddresses:
                                description: |-
                                  PrivateIPAddresses are fixed addresses in the subnet. With `groupIDs`, list one for each group ID in their order,
                                  and two for `registry`. Default: Azure picks.
                                items:
                                  maxLength: 64
                                  type: string
                                maxItems: 1024
                                type: array
                              privateLinkServiceConnections:
                                description: PrivateLinkServiceConnections are what
                                  the endpoint leads to.
                                items:
                                  description: PrivateLinkServiceConnection joins
                                    a private endpoint to a service.
                                  properties:
                                    groupIDs:
                                      description: GroupIDs pick the parts of the
                                        service to connect to, such as `blob`.
                                      items:
                                        maxLength: 256
                                        type: string
                                      maxItems: 1024
                                      type: array
                                    name:
                                      description: Name is the name of the connection.
                                      maxLength: 256
                                      pattern: ^[-\w.]*$
                                      type: string
                                    privateLinkServiceID:
                                      description: PrivateLinkServiceID is the resource
                                        ID of the service.
                                      maxLength: 2048
                                      type: string
                                    requestMessage:
                                      description: RequestMessage is shown to whoever
                                        approves the connection.
                                      maxLength: 140
                                      type: string
                                  type: object
                                maxItems: 1024
                                type: array
                            required:
                            - name
                            type: object
                          maxItems: 1024
                          type: array
                          x-kubernetes-list-map-keys:
                          - name
                          x-kubernetes-list-type: map
                        role:
                          description: |-
                            Role says which machines use the subnet; `cluster` serves both control plane and nodes. Only the bastion's
                            subnet can go without.
                          enum:
                          - node
                          - control-plane
                          - bastion
                          - cluster
                          - ""
                          type: string
                        routeTable:
                          description: RouteTable holds the cloud provider's pod routes.
                            capaz manages it only in a network that the cluster owns.
                          properties:
                            id:
                              description: ID has no effect.
                              maxLength: 2048
                              type: string
                            name:
                              description: |-
                                Name is the name of the table. Default: `<name>-node-routetable`, or `<name>-routetable` for a `cluster` subnet.
                                The control plane subnet shares the table of the first node subnet.
                              maxLength: 256
                              type: string
                              x-kubernetes-validations:
                              - message: 'routeTable.name cannot change: restore it,
                                  or add a new subnet'
                                rule: self == "" || oldSelf in ["", self]
                          type: object
                        securityGroup:
                          description: SecurityGroup filters the subnet's traffic.
                            capaz manages it only in a network that the cluster owns.
                          properties:
                            id:
                              description: ID has no effect.
                              maxLength: 2048
                              type: string
                            name:
                              description: |-
                                Name is the name of the group. Default, by the subnet's role: `<name>-controlplane-nsg`, `<name>-node-nsg` or
                                `<name>-nsg`.
                              maxLength: 256
                              type: string
                              x-kubernetes-validations:
                              - message: 'securityGroup.name cannot change: restore
                                  it, or add a new subnet'
                                rule: self == "" || oldSelf in ["", self]
                            securityRules:
                              description: |-
                                SecurityRules are kept in the group beside rules that others add. The control plane's group also admits SSH and
                                the API server port from anywhere, each unless a rule here has exactly that port as its `destinationPorts`.
                              items:
                                description: SecurityRule allows or denies some traffic.
                                properties:
                                  action:
                                    default: Allow
                                    description: Action is what happens to traffic
                                      that matches.
                                    enum:
                                    - Allow
                                    - Deny
                                    type: string
                                  description:
                                    description: Description is a note that Azure
                                      shows with the rule.
                                    maxLength: 512
                                    type: string
                                  destination:
                                    description: Destination is an address, a CIDR
                                      range, a service tag or `*`.
                                    maxLength: 256
                                    type: string
                                  destinationPorts:
                                    description: DestinationPorts is a port, a range
                                      such as `1024-2048`, or `*`.
                                    maxLength: 256
                                    type: string
                                  direction:
                                    description: 'Direction is the way the traffic
                                      flows. Default: `Inbound`.'
                                    enum:
                                    - Inbound
                                    - Outbound
                                    - ""
                                    type: string
                                  name:
                                    description: Name is the name of the rule.
                                    maxLength: 256
                                    type: string
                                  priority:
                                    description: 'Priority orders the rules: the lowest
                                      number that matches decides.'
                                    format: int32
                                    maximum: 4096
                                    minimum: 100
                                    type: integer
                                    x-kubernetes-validations:
                                    - message: use a whole number that fits in 32
                                        bits
                                      rule: self <= 2147483647
                                  protocol:
                                    description: Protocol is the protocol to match,
                                      or `*` for any.
                                    enum:
                                    - Tcp
                                    - Udp
                                    - Icmp
                                    - '*'
                                    type: string
                                  source:
                                    description: Source is an address, a CIDR range,
                                      a service tag or `*`.
                                    maxLength: 256
                                    type: string
                                  sourcePorts:
                                    description: SourcePorts is a port, a range such
                                      as `1024-2048`, or `*`.
                                    maxLength: 256
                                    type: string
                                  sources:
                                    description: Sources are several addresses or
                                      CIDR ranges, in place of `source`.
                                    items:
                                      maxLength: 256
                                      type: string
                                    maxItems: 8192
                                    type: array
                                required:
                                - name
                                - priority
                                - protocol
                                type: object
                                x-kubernetes-validations:
                                - message: 'source and sources exclude each other:
                                    remove one'
                                  rule: '!(has(self.source) && has(self.sources))'
                              maxItems: 1024
                              type: array
                              x-kubernetes-list-map-keys:
                              - name
                              x-kubernetes-list-type: map
                            tags:
                              additionalProperties:
                                type: string
                              description: Tags has no effect. To set tags, use `additionalTags`.
                              maxProperties: 256
                              type: object
                          type: object
                        serviceEndpoints:
                          description: ServiceEndpoints route traffic for Azure services
                            over Azure's own network.
                          items:
                            description: ServiceEndpointSpec describes a service endpoint.
                            properties:
                              locations:
                                description: Locations are the regions in which to
                                  reach it, or `*` for all.
                                items:
                                  maxLength: 256
                                  pattern: ^(\*|[a-z][a-z0-9]*)$
                                  type: string
                                maxItems: 1024
                                minItems: 1
                                type: array
                              service:
                                description: Service is the Azure service, such as
                                  `Microsoft.Storage`.
                                maxLength: 256
                                pattern: ^Microsoft\.[a-zA-Z][a-zA-Z0-9.]*$
                                type: string
                            required:
                            - locations
                            - service
                            type: object
                          maxItems: 1024
                          type: array
                          x-kubernetes-list-map-keys:
                          - service
                          x-kubernetes-list-type: map
                      type: object
                    maxItems: 3072
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                    x-kubernetes-validations:
                    - message: 'every subnet needs a role: set it to node, control-plane,
                        cluster or bastion'
                      rule: self.all(s, has(s.role) && s.role != "")
                  vnet:
                    description: Vnet is the virtual network. One that exists and
                      is not the cluster's own is used as found, and never deleted.
                    properties:
                      cidrBlocks:
                        description: 'CIDRBlocks is the address space. Default: `10.0.0.0/8`.'
                        items:
                          description: CIDR is an address range, such as `10.0.0.0/16`.
                          format: cidr
                          maxLength: 64
                          type: string
                          x-kubernetes-validations:
                          - message: use an address range such as 10.0.0.0/16
                            rule: self.size() > 0
                        maxItems: 1024
                        type: array
                      id:
                        description: ID is the network's Azure resource ID, which
                          capaz fills in.
                        maxLength: 2048
                        type: string
                      name:
                        description: 'Name is the name of the network. Default: `<name>-vnet`.'
                        maxLength: 256
                        type: string
                      peerings:
                        description: Peerings connect the network, in both directions,
                          to others in the same subscription.
                        items:
                          description: VnetPeeringSpec describes the pair of peerings
                            between the cluster's network and another.
                          properties:
                            forwardPeeringProperties:
                              description: ForwardPeeringProperties apply to the peering
                                on the cluster's network.
                              properties:
                                allowForwardedTraffic:
                                  description: AllowForwardedTraffic admits traffic
                                    that the far network only relays.
                                  type: boolean
                                allowGatewayTransit:
                                  description: AllowGatewayTransit offers this network's
                                    gateway to the far one.
                                  type: boolean
                                allowVirtualNetworkAccess:
                                  description: AllowVirtualNetworkAccess lets machines
                                    in the two networks reach each other.
                                  type: boolean
                                useRemoteGateways:
                                  description: UseRemoteGateways routes through the
                                    gateway that the far network offers.
                                  type: boolean
                              type: object
                            remoteVnetName:
                              description: RemoteVnetName is the name of the other
                                network.
                              maxLength: 256
                              type: string
                            resourceGroup:
                              description: 'ResourceGroup is the group of the other
                                network. Default: the cluster''s.'
                              maxLength: 256
                              type: string
                            reversePeeringProperties:
                              description: ReversePeeringProperties apply to the peering
                                on the other network.
                              properties:
                                allowForwardedTraffic:
                                  description: AllowForwardedTraffic admits traffic
                                    that the far network only relays.
                                  type: boolean
                                allowGatewayTransit:
                                  description: AllowGatewayTransit offers this network's
                                    gateway to the far one.
                                  type: boolean
                                allowVirtualNetworkAccess:
                                  description: AllowVirtualNetworkAccess lets machines
                                    in the two networks reach each other.
                                  type: boolean
                                useRemoteGateways:
                                  description: UseRemoteGateways routes through the
                                    gateway that the far network offers.
                                  type: boolean
                              type: object
                          required:
                          - remoteVnetName
                          type: object
                        maxItems: 1024
                        type: array
                      resourceGroup:
                        description: 'ResourceGroup holds the network, its security
                          groups and its route tables. Default: the cluster''s.'
                        maxLength: 256
                        pattern: ^[-\pL\pN_.()]*$
                        type: string
                      tags:
                        additionalProperties:
                          type: string
                        description: 'Tags has no effect: CAPZ copied the network''s
                          tags here. To set tags, use `additionalTags`.'
                        maxProperties: 256
                        type: object
                    type: object
                type: object
                x-kubernetes-validations:
                - fieldPath: .privateDNSZoneResourceGroup
                  message: 'privateDNSZoneResourceGroup needs a zone: set privateDNSZoneName
                    too'
                  rule: self.?privateDNSZoneResourceGroup.orValue("") == "" || self.?privateDNSZoneName.orValue("")
                    != ""
              resourceGroup:
                description: |-
                  ResourceGroup holds the cluster's resources. It is created if missing, and then deleted with the cluster.
                  Default: `<name>`.
                maxLength: 256
                pattern: ^[-\pL\pN_.()]*$
                type: string
              subscriptionID:
                description: 'SubscriptionID is the subscription to build in. Default:
                  the manager''s `AZURE_SUBSCRIPTION_ID`.'
                maxLength: 256
                type: string
            type: object
            x-kubernetes-validations:
            - fieldPath: .networkSpec.controlPlaneOutboundLB
              message: 'a public API server load balancer already carries outbound
                traffic: remove controlPlaneOutboundLB, or set apiServerLB.type to
                Internal'
              rule: '!self.?networkSpec.controlPlaneOutboundLB.hasValue() || !self.controlPlaneEnabled
                || self.?networkSpec.apiServerLB.type.orValue("") == "Internal"'
            - fieldPath: .networkSpec.privateDNSZoneName
              message: 'only an internal API server load balancer has a private zone:
                remove privateDNSZoneName, or set apiServerLB.type to Internal'
              rule: self.?networkSpec.privateDNSZoneName.orValue("") == "" || !self.controlPlaneEnabled
                || self.?networkSpec.apiServerLB.type.orValue("") == "Internal"
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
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
              failureDomains:
                description: |-
                  FailureDomains are the region's availability zones: a map by name under Cluster API's v1beta1 contract,
                  and a list under v1beta2.
                x-kubernetes-preserve-unknown-fields: true
              initialization:
                description: Initialization repeats `ready` for Cluster API's v1beta2
                  contract.
                properties:
                  provisioned:
                    description: Provisioned turns true once the infrastructure is
                      first usable, and stays true.
                    type: boolean
                type: object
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
                description: Ready turns true once the infrastructure is first usable,
                  and stays true. For health, read the conditions.
                type: boolean
            type: object
        type: object
        x-kubernetes-validations:
        - fieldPath: .spec.location
          message: 'location cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.location.orValue("")
            == "" || oldSelf.?spec.location.orValue("") in ["", self.?spec.location.orValue("")]'
        - fieldPath: .spec.subscriptionID
          message: 'subscriptionID cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.subscriptionID.orValue("")
            == "" || oldSelf.?spec.subscriptionID.orValue("") in ["", self.?spec.subscriptionID.orValue("")]'
        - fieldPath: .spec.resourceGroup
          message: 'resourceGroup cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.resourceGroup.orValue("")
            == "" || oldSelf.?spec.resourceGroup.orValue("") in ["", self.?spec.resourceGroup.orValue("")]'
        - fieldPath: .spec.azureEnvironment
          message: 'azureEnvironment cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.azureEnvironment.orValue("")
            == "" || oldSelf.?spec.azureEnvironment.orValue("") in ["", self.?spec.azureEnvironment.orValue("")]'
        - fieldPath: .spec.controlPlaneEndpoint.host
          message: 'controlPlaneEndpoint.host cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.controlPlaneEndpoint.host.orValue("")
            == "" || oldSelf.?spec.controlPlaneEndpoint.host.orValue("") in ["", self.?spec.controlPlaneEndpoint.host.orValue("")]'
        - fieldPath: .spec.controlPlaneEndpoint.port
          message: 'controlPlaneEndpoint.port cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.controlPlaneEndpoint.port.orValue(0)
            == 0 || oldSelf.?spec.controlPlaneEndpoint.port.orValue(0) in [0, self.?spec.controlPlaneEndpoint.port.orValue(0)]'
        - fieldPath: .spec.networkSpec.vnet.name
          message: 'vnet.name cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.vnet.name.orValue("")
            == "" || oldSelf.?spec.networkSpec.vnet.name.orValue("") in ["", self.?spec.networkSpec.vnet.name.orValue("")]'
        - fieldPath: .spec.networkSpec.vnet.resourceGroup
          message: 'vnet.resourceGroup cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.vnet.resourceGroup.orValue("")
            == "" || oldSelf.?spec.networkSpec.vnet.resourceGroup.orValue("") in ["",
            self.?spec.networkSpec.vnet.resourceGroup.orValue("")]'
        - fieldPath: .spec.networkSpec.apiServerLB.name
          message: 'apiServerLB.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.name.orValue("")
            == "" || oldSelf.?spec.networkSpec.apiServerLB.name.orValue("") in ["",
            self.?spec.networkSpec.apiServerLB.name.orValue("")]'
        - fieldPath: .spec.networkSpec.apiServerLB.type
          message: 'apiServerLB.type cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.type.orValue("")
            == "" || oldSelf.?spec.networkSpec.apiServerLB.type.orValue("") in ["",
            self.?spec.networkSpec.apiServerLB.type.orValue("")]'
        - fieldPath: .spec.networkSpec.apiServerLB.frontendIPs
          message: 'apiServerLB.frontendIPs[0].privateIP cannot change once the cluster
            is provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("")
            == "" || oldSelf.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("")
            in ["", self.?spec.networkSpec.apiServerLB.frontendIPs[?0].privateIP.orValue("")]'
        - fieldPath: .spec.networkSpec.nodeOutboundLB.name
          message: 'nodeOutboundLB.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.nodeOutboundLB.name.orValue("")
            == "" || oldSelf.?spec.networkSpec.nodeOutboundLB.name.orValue("") in
            ["", self.?spec.networkSpec.nodeOutboundLB.name.orValue("")]'
        - fieldPath: .spec.networkSpec.controlPlaneOutboundLB.name
          message: 'controlPlaneOutboundLB.name cannot change once the cluster is
            provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("")
            == "" || oldSelf.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("")
            in ["", self.?spec.networkSpec.controlPlaneOutboundLB.name.orValue("")]'
        - fieldPath: .spec.networkSpec.privateDNSZone
          message: 'privateDNSZone cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZone.orValue("")
            == "" || oldSelf.?spec.networkSpec.privateDNSZone.orValue("") in ["",
            self.?spec.networkSpec.privateDNSZone.orValue("")]'
        - fieldPath: .spec.networkSpec.privateDNSZoneName
          message: 'privateDNSZoneName cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZoneName.orValue("")
            == "" || oldSelf.?spec.networkSpec.privateDNSZoneName.orValue("") in ["",
            self.?spec.networkSpec.privateDNSZoneName.orValue("")]'
        - fieldPath: .spec.networkSpec.privateDNSZoneResourceGroup
          message: 'privateDNSZoneResourceGroup cannot change once the cluster is
            provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("")
            == "" || oldSelf.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("")
            in ["", self.?spec.networkSpec.privateDNSZoneResourceGroup.orValue("")]'
        - fieldPath: .spec.bastionSpec.azureBastion.name
          message: 'azureBastion.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.bastionSpec.azureBastion.name.orValue("")
            == "" || oldSelf.?spec.bastionSpec.azureBastion.name.orValue("") in ["",
            self.?spec.bastionSpec.azureBastion.name.orValue("")]'
    served: true
    storage: true
    subresources:
      status: {}
