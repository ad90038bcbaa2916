---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azureclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureClusterTemplate
    listKind: AzureClusterTemplateList
    plural: azureclustertemplates
    singular: azureclustertemplate
  scope: Namespaced
  versions:
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureClusterTemplate is what a ClusterClass makes AzureClusters
          from.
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
                description: Template is copied into each AzureCluster.
                properties:
                  metadata:
                    description: Metadata is put on each AzureCluster.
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
                    description: 'Spec cannot be changed: make a new template, and
                      point the ClusterClass to it.'
                    properties:
                      additionalTags:
                        additionalProperties:
                          type: string
                        description: AdditionalTags is as in an AzureCluster.
                        maxProperties: 256
                        type: object
                      azureEnvironment:
                        description: AzureEnvironment is as in an AzureCluster.
                        maxLength: 256
                        type: string
                      bastionSpec:
                        description: BastionSpec describes a way in to machines that
                          have no public address.
                        properties:
                          azureBastion:
                            description: AzureBastion is as in an AzureCluster.
                            properties:
                              subnet:
                                description: Subnet is the host's subnet.
                                properties:
                                  cidrBlocks:
                                    description: CIDRBlocks is as in an AzureCluster.
                                    items:
                                      description: CIDR is an address range, such
                                        as `10.0.0.0/16`.
                                      format: cidr
                                      maxLength: 64
                                      type: string
                                      x-kubernetes-validations:
                                      - message: use an address range such as 10.0.0.0/16
                                        rule: self.size() > 0
                                    maxItems: 1024
                                    type: array
                                  name:
                                    default: ""
                                    description: Name is as in an AzureCluster.
                                    maxLength: 256
                                    pattern: ^[-\w.]*$
                                    type: string
                                  natGateway:
                                    description: NatGateway carries the subnet's outbound
                                      traffic.
                                    properties:
                                      name:
                                        description: Name is as in an AzureCluster.
                                        maxLength: 256
                                        type: string
                                    type: object
                                  privateEndpoints:
                                    description: PrivateEndpoints is as in an AzureCluster.
                                    items:
                                      description: PrivateEndpointSpec describes a
                                        private endpoint.
                                      properties:
                                        applicationSecurityGroups:
                                          description: ApplicationSecurityGroups are
                                            the resource IDs of groups for the endpoint
                                            to join.
                                          items:
                                            maxLength: 2048
                                            type: string
                                          maxItems: 1024
                                          type: array
                                        customNetworkInterfaceName:
                                          description: 'CustomNetworkInterfaceName
                                            names the endpoint''s network interface.
                                            Default: Azure picks.'
                                          maxLength: 256
                                          type: string
                                        location:
                                          description: Location is the region of the
                                            endpoint, which must be that of the network.
                                          maxLength: 256
                                          type: string
                                        manualApproval:
                                          description: ManualApproval asks the service's
                                            owner to approve the connections, for
                                            when the identity may not.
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
                                          description: PrivateLinkServiceConnections
                                            are what the endpoint leads to.
                                          items:
                                            description: PrivateLinkServiceConnection
                                              joins a private endpoint to a service.
                                            properties:
                                              groupIDs:
                                                description: GroupIDs pick the parts
                                                  of the service to connect to, such
                                                  as `blob`.
                                                items:
                                                  maxLength: 256
                                                  type: string
                                                maxItems: 1024
                                                type: array
                                              name:
                                                description: Name is the name of the
                                                  connection.
                                                maxLength: 256
                                                pattern: ^[-\w.]*$
                                                type: string
                                              privateLinkServiceID:
                                                description: PrivateLinkServiceID
                                                  is the resource ID of the service.
                                                maxLength: 2048
                                                type: string
                                              requestMessage:
                                                description: RequestMessage is shown
                                                  to whoever approves the connection.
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
                                    description: Role is as in an AzureCluster.
                                    enum:
                                    - node
                                    - control-plane
                                    - bastion
                                    - cluster
                                    - ""
                                    type: string
                                  securityGroup:
                                    description: SecurityGroup filters the subnet's
                                      traffic.
                                    properties:
                                      securityRules:
                                        description: SecurityRules is as in an AzureCluster.
                                        items:
                                          description: SecurityRule allows or denies
                                            some traffic.
                                          properties:
                                            action:
                                              default: Allow
                                              description: Action is what happens
                                                to traffic that matches.
                                              enum:
                                              - Allow
                                              - Deny
                                              type: string
                                            description:
                                              description: Description is a note that
                                                Azure shows with the rule.
                                              maxLength: 512
                                              type: string
                                            destination:
                                              description: Destination is an address,
                                                a CIDR range, a service tag or `*`.
                                              maxLength: 256
                                              type: string
                                            destinationPorts:
                                              description: DestinationPorts is a port,
                                                a range such as `1024-2048`, or `*`.
                                              maxLength: 256
                                              type: string
                                            direction:
                                              description: 'Direction is the way the
                                                traffic flows. Default: `Inbound`.'
                                              enum:
                                              - Inbound
                                              - Outbound
                                              - ""
                                              type: string
                                            name:
                                              description: Name is the name of the
                                                rule.
                                              maxLength: 256
                                              type: string
                                            priority:
                                              description: 'Priority orders the rules:
                                                the lowest number that matches decides.'
                                              format: int32
                                              maximum: 4096
                                              minimum: 100
                                              type: integer
                                              x-kubernetes-validations:
                                              - message: use a whole number that fits
                                                  in 32 bits
                                                rule: self <= 2147483647
                                            protocol:
                                              description: Protocol is the protocol
                                                to match, or `*` for any.
                                              enum:
                                              - Tcp
                                              - Udp
                                              - Icmp
                                              - '*'
                                              type: string
                                            source:
                                              description: Source is an address, a
                                                CIDR range, a service tag or `*`.
                                              maxLength: 256
                                              type: string
                                            sourcePorts:
                                              description: SourcePorts is a port,
                                                a range such as `1024-2048`, or `*`.
                                              maxLength: 256
                                              type: string
                                            sources:
                                              description: Sources are several addresses
                                                or CIDR ranges, in place of `source`.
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
                                          - message: 'source and sources exclude each
                                              other: remove one'
                                            rule: '!(has(self.source) && has(self.sources))'
                                        maxItems: 1024
                                        type: array
                                        x-kubernetes-list-map-keys:
                                        - name
                                        x-kubernetes-list-type: map
                                      tags:
                                        additionalProperties:
                                          type: string
                                        description: Tags has no effect.
                                        maxProperties: 256
                                        type: object
                                    type: object
                                  serviceEndpoints:
                                    description: ServiceEndpoints is as in an AzureCluster.
                                    items:
                                      description: ServiceEndpointSpec describes a
                                        service endpoint.
                                      properties:
                                        locations:
                                          description: Locations are the regions in
                                            which to reach it, or `*` for all.
                                          items:
                                            maxLength: 256
                                            pattern: ^(\*|[a-z][a-z0-9]*)$
                                            type: string
                                          maxItems: 1024
                                          minItems: 1
                                          type: array
                                        service:
                                          description: Service is the Azure service,
                                            such as `Microsoft.Storage`.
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
                        type: object
                      cloudProviderConfigOverrides:
                        description: CloudProviderConfigOverrides is as in an AzureCluster.
                        properties:
                          backOffs:
                            description: BackOffs say how it retries.
                            properties:
                              cloudProviderBackoff:
                                description: CloudProviderBackoff turns retries on.
                                type: boolean
                              cloudProviderBackoffDuration:
                                description: CloudProviderBackoffDuration is the first
                                  wait, in seconds.
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 64 bits
                                  rule: type(self) == int
                              cloudProviderBackoffExponent:
                                description: CloudProviderBackoffExponent multiplies
                                  the wait after each retry.
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              cloudProviderBackoffJitter:
                                description: CloudProviderBackoffJitter is the largest
                                  random share to add to a wait.
                                maxLength: 64
                                pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                                x-kubernetes-int-or-string: true
                              cloudProviderBackoffRetries:
                                description: CloudProviderBackoffRetries is the most
                                  retries of one request.
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 64 bits
                                  rule: type(self) == int
                            type: object
                          rateLimits:
                            description: RateLimits cap its request rates. Of two
                              entries with one name, the later counts.
                            items:
                              description: RateLimitSpec is the rate limit of one
                                of the cloud provider's clients.
                              properties:
                                config:
                                  description: Config is the limit.
                                  properties:
                                    cloudProviderRateLimit:
                                      description: CloudProviderRateLimit turns the
                                        limit on.
                                      type: boolean
                                    cloudProviderRateLimitBucket:
                                      description: CloudProviderRateLimitBucket is
                                        the largest burst of reads.
                                      type: integer
                                      x-kubernetes-validations:
                                      - message: use a whole number that fits in 64
                                          bits
                                        rule: type(self) == int
                                    cloudProviderRateLimitBucketWrite:
                                      description: CloudProviderRateLimitBucketWrite
                                        is the largest burst of writes.
                                      type: integer
                                      x-kubernetes-validations:
                                      - message: use a whole number that fits in 64
                                          bits
                                        rule: type(self) == int
                                    cloudProviderRateLimitQPS:
                                      description: CloudProviderRateLimitQPS is the
                                        steady number of reads a second.
                                      maxLength: 64
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                                      x-kubernetes-int-or-string: true
                                    cloudProviderRateLimitQPSWrite:
                                      description: CloudProviderRateLimitQPSWrite
                                        is the steady number of writes a second.
                                      maxLength: 64
                                      pattern: ^[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?0*[0-9]{1,2})?$
                                      x-kubernetes-int-or-string: true
                                  type: object
                                name:
                                  description: Name picks the client. `defaultRateLimit`
                                    covers those with no entry of their own.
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
                      extendedLocation:
                        description: ExtendedLocation is as in an AzureCluster.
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
                          description: FailureDomainSpec describes an availability
                            zone.
                          properties:
                            attributes:
                              additionalProperties:
                                type: string
                              description: Attributes are free-form notes. capaz does
                                not read them.
                              type: object
                            controlPlane:
                              description: ControlPlane allows control plane machines
                                in the zone.
                              type: boolean
                          type: object
                        description: FailureDomains is as in an AzureCluster.
                        maxProperties: 1024
                        type: object
                      identityRef:
                        description: IdentityRef is as in an AzureCluster.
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
                            - message: 'only an AzureClusterIdentity can be named:
                                set kind to that, or leave it out'
                              rule: self in ["", "AzureClusterIdentity"]
                          name:
                            description: Name is the name of the identity.
                            maxLength: 256
                            type: string
                          namespace:
                            description: 'Namespace is the namespace of the identity.
                              Default: that of the referring object.'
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
                        description: Location is the Azure region. A ClusterClass
                          patch can supply it.
                        maxLength: 256
                        type: string
                      networkSpec:
                        description: NetworkSpec describes the network and the load
                          balancers.
                        properties:
                          additionalAPIServerLBPorts:
                            description: AdditionalAPIServerLBPorts is as in an AzureCluster.
                            items:
                              description: LoadBalancerPort is a TCP port that a load
                                balancer forwards.
                              properties:
                                name:
                                  description: Name is the name of the load balancing
                                    rule.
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
                            description: APIServerLB is as in an AzureCluster.
                            properties:
                              idleTimeoutInMinutes:
                                description: IdleTimeoutInMinutes is as in an AzureCluster.
                                format: int32
                                maximum: 120
                                minimum: 4
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              sku:
                                description: SKU is as in an AzureCluster.
                                maxLength: 256
                                type: string
                              type:
                                description: Type is as in an AzureCluster.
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
                          controlPlaneOutboundLB:
                            description: ControlPlaneOutboundLB is as in an AzureCluster.
                            properties:
                              idleTimeoutInMinutes:
                                description: IdleTimeoutInMinutes is as in an AzureCluster.
                                format: int32
                                maximum: 120
                                minimum: 4
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              sku:
                                description: SKU is as in an AzureCluster.
                                maxLength: 256
                                type: string
                              type:
                                description: Type is as in an AzureCluster.
                                maxLength: 256
                                type: string
                            type: object
                          nodeOutboundLB:
                            description: NodeOutboundLB is as in an AzureCluster.
                            properties:
                              idleTimeoutInMinutes:
                                description: IdleTimeoutInMinutes is as in an AzureCluster.
                                format: int32
                                maximum: 120
                                minimum: 4
                                type: integer
                                x-kubernetes-validations:
                                - message: use a whole number that fits in 32 bits
                                  rule: self >= -2147483648 && self <= 2147483647
                              sku:
                                description: SKU is as in an AzureCluster.
                                maxLength: 256
                                type: string
                              type:
                                description: Type is as in an AzureCluster.
                                maxLength: 256
                                type: string
                            type: object
                          privateDNSZoneName:
                            description: PrivateDNSZoneName is as in an AzureCluster.
                            maxLength: 512
                            pattern: ^(\w[-\w]{0,62}(\.\w[-\w]{0,62})*[._]?)?$
                            type: string
                          privateDNSZoneResourceGroup:
                            description: PrivateDNSZoneResourceGroup is as in an AzureCluster.
                            maxLength: 256
                            pattern: ^[-\pL\pN_.()]*$
                            type: string
                          subnets:
                            description: Subnets is as in an AzureCluster.
                            items:
                              description: SubnetTemplateSpec is the part of a SubnetSpec
                                that a template gives.
                              properties:
                                cidrBlocks:
                                  description: CIDRBlocks is as in an AzureCluster.
                                  items:
                                    description: CIDR is an address range, such as
                                      `10.0.0.0/16`.
                                    format: cidr
                                    maxLength: 64
                                    type: string
                                    x-kubernetes-validations:
                                    - message: use an address range such as 10.0.0.0/16
                                      rule: self.size() > 0
                                  maxItems: 1024
                                  type: array
                                name:
                                  default: ""
                                  description: Name is as in an AzureCluster.
                                  maxLength: 256
                                  pattern: ^[-\w.]*$
                                  type: string
                                natGateway:
                                  description: NatGateway carries the subnet's outbound
                                    traffic.
                                  properties:
                                    name:
                                      description: Name is as in an AzureCluster.
                                      maxLength: 256
                                      type: string
                                  type: object
                                privateEndpoints:
                                  description: PrivateEndpoints is as in an AzureCluster.
                                  items:
                                    description: PrivateEndpointSpec describes a private
                                      endpoint.
                                    properties:
                                      applicationSecurityGroups:
                                        description: ApplicationSecurityGroups are
                                          the resource IDs of groups for the endpoint
                                          to join.
                                        items:
                                          maxLength: 2048
                                          type: string
                                        maxItems: 1024
                                        type: array
                                      customNetworkInterfaceName:
                                        description: 'CustomNetworkInterfaceName names
                                          the endpoint''s network interface. Default:
                                          Azure picks.'
                                        maxLength: 256
                                        type: string
                                      location:
                                        description: Location is the region of the
                                          endpoint, which must be that of the network.
                                        maxLength: 256
                                        type: string
                                      manualApproval:
                                        description: ManualApproval asks the service's
                                          owner to approve the connections, for when
                                          the identity may not.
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
                                        description: PrivateLinkServiceConnections
                                          are what the endpoint leads to.
                                        items:
                                          description: PrivateLinkServiceConnection
                                            joins a private endpoint to a service.
                                          properties:
                                            groupIDs:
                                              description: GroupIDs pick the parts
                                                of the service to connect to, such
                                                as `blob`.
                                              items:
                                                maxLength: 256
                                                type: string
                                              maxItems: 1024
                                              type: array
                                            name:
                                              description: Name is the name of the
                                                connection.
                                              maxLength: 256
                                              pattern: ^[-\w.]*$
                                              type: string
                                            privateLinkServiceID:
                                              description: PrivateLinkServiceID is
                                                the resource ID of the service.
                                              maxLength: 2048
                                              type: string
                                            requestMessage:
                                              description: RequestMessage is shown
                                                to whoever approves the connection.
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
                                  description: Role is as in an AzureCluster.
                                  enum:
                                  - node
                                  - control-plane
                                  - bastion
                                  - cluster
                                  - ""
                                  type: string
                                securityGroup:
                                  description: SecurityGroup filters the subnet's
                                    traffic.
                                  properties:
                                    securityRules:
                                      description: SecurityRules is as in an AzureCluster.
                                      items:
                                        description: SecurityRule allows or denies
                                          some traffic.
                                        properties:
                                          action:
                                            default: Allow
                                            description: Action is what happens to
                                              traffic that matches.
                                            enum:
                                            - Allow
                                            - Deny
                                            type: string
                                          description:
                                            description: Description is a note that
                                              Azure shows with the rule.
                                            maxLength: 512
                                            type: string
                                          destination:
                                            description: Destination is an address,
                                              a CIDR range, a service tag or `*`.
                                            maxLength: 256
                                            type: string
                                          destinationPorts:
                                            description: DestinationPorts is a port,
                                              a range such as `1024-2048`, or `*`.
                                            maxLength: 256
                                            type: string
                                          direction:
                                            description: 'Direction is the way the
                                              traffic flows. Default: `Inbound`.'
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
                                            description: 'Priority orders the rules:
                                              the lowest number that matches decides.'
                                            format: int32
                                            maximum: 4096
                                            minimum: 100
                                            type: integer
                                            x-kubernetes-validations:
                                            - message: use a whole number that fits
                                                in 32 bits
                                              rule: self <= 2147483647
                                          protocol:
                                            description: Protocol is the protocol
                                              to match, or `*` for any.
                                            enum:
                                            - Tcp
                                            - Udp
                                            - Icmp
                                            - '*'
                                            type: string
                                          source:
                                            description: Source is an address, a CIDR
                                              range, a service tag or `*`.
                                            maxLength: 256
                                            type: string
                                          sourcePorts:
                                            description: SourcePorts is a port, a
                                              range such as `1024-2048`, or `*`.
                                            maxLength: 256
                                            type: string
                                          sources:
                                            description: Sources are several addresses
                                              or CIDR ranges, in place of `source`.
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
                                        - message: 'source and sources exclude each
                                            other: remove one'
                                          rule: '!(has(self.source) && has(self.sources))'
                                      maxItems: 1024
                                      type: array
                                      x-kubernetes-list-map-keys:
                                      - name
                                      x-kubernetes-list-type: map
                                    tags:
                                      additionalProperties:
                                        type: string
                                      description: Tags has no effect.
                                      maxProperties: 256
                                      type: object
                                  type: object
                                serviceEndpoints:
                                  description: ServiceEndpoints is as in an AzureCluster.
                                  items:
                                    description: ServiceEndpointSpec describes a service
                                      endpoint.
                                    properties:
                                      locations:
                                        description: Locations are the regions in
                                          which to reach it, or `*` for all.
                                        items:
                                          maxLength: 256
                                          pattern: ^(\*|[a-z][a-z0-9]*)$
                                          type: string
                                        maxItems: 1024
                                        minItems: 1
                                        type: array
                                      service:
                                        description: Service is the Azure service,
                                          such as `Microsoft.Storage`.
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
                            - message: 'every subnet needs a role: set it to node,
                                control-plane, cluster or bastion'
                              rule: self.all(s, has(s.role) && s.role != "")
                          vnet:
                            description: Vnet is the virtual network.
                            properties:
                              cidrBlocks:
                                description: CIDRBlocks is as in an AzureCluster.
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
                              peerings:
                                description: Peerings is as in an AzureCluster.
                                items:
                                  description: VnetPeeringSpec describes the pair
                                    of peerings between the cluster's network and
                                    another.
                                  properties:
                                    forwardPeeringProperties:
                                      description: ForwardPeeringProperties apply
                                        to the peering on the cluster's network.
                                      properties:
                                        allowForwardedTraffic:
                                          description: AllowForwardedTraffic admits
                                            traffic that the far network only relays.
                                          type: boolean
                                        allowGatewayTransit:
                                          description: AllowGatewayTransit offers
                                            this network's gateway to the far one.
                                          type: boolean
                                        allowVirtualNetworkAccess:
                                          description: AllowVirtualNetworkAccess lets
                                            machines in the two networks reach each
                                            other.
                                          type: boolean
                                        useRemoteGateways:
                                          description: UseRemoteGateways routes through
                                            the gateway that the far network offers.
                                          type: boolean
                                      type: object
                                    remoteVnetName:
                                      description: RemoteVnetName is the name of the
                                        other network.
                                      maxLength: 256
                                      type: string
                                    resourceGroup:
                                      description: 'ResourceGroup is the group of
                                        the other network. Default: the cluster''s.'
                                      maxLength: 256
                                      type: string
                                    reversePeeringProperties:
                                      description: ReversePeeringProperties apply
                                        to the peering on the other network.
                                      properties:
                                        allowForwardedTraffic:
                                          description: AllowForwardedTraffic admits
                                            traffic that the far network only relays.
                                          type: boolean
                                        allowGatewayTransit:
                                          description: AllowGatewayTransit offers
                                            this network's gateway to the far one.
                                          type: boolean
                                        allowVirtualNetworkAccess:
                                          description: AllowVirtualNetworkAccess lets
                                            machines in the two networks reach each
                                            other.
                                          type: boolean
                                        useRemoteGateways:
                                          description: UseRemoteGateways routes through
                                            the gateway that the far network offers.
                                          type: boolean
                                      type: object
                                  required:
                                  - remoteVnetName
                                  type: object
                                maxItems: 1024
                                type: array
                              tags:
                                additionalProperties:
                                  type: string
                                description: Tags has no effect.
                                maxProperties: 256
                                type: object
                            type: object
                        type: object
                        x-kubernetes-validations:
                        - fieldPath: .privateDNSZoneResourceGroup
                          message: 'privateDNSZoneResourceGroup needs a zone: set
                            privateDNSZoneName too'
                          rule: self.?privateDNSZoneResourceGroup.orValue("") == ""
                            || self.?privateDNSZoneName.orValue("") != ""
                      subscriptionID:
                        description: SubscriptionID is as in an AzureCluster.
                        maxLength: 256
                        type: string
                    type: object
                required:
                - spec
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
