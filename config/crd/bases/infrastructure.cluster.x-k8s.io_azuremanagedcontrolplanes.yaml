---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: ""
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azuremanagedcontrolplanes.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureManagedControlPlane
    listKind: AzureManagedControlPlaneList
    plural: azuremanagedcontrolplanes
    shortNames:
    - amcp
    singular: azuremanagedcontrolplane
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
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: |-
          AzureManagedControlPlane is an AKS cluster, with its resource group and network.
          The AKS cluster has the object's name.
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
              of the AzureManagedControlPlane.
            properties:
              aadProfile:
                description: AADProfile lets people sign in to the cluster with Microsoft
                  Entra.
                properties:
                  adminGroupObjectIDs:
                    description: AdminGroupObjectIDs are the Entra groups whose members
                      administer the cluster.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 1024
                    type: array
                  managed:
                    description: Managed turns on sign-in with Entra, and Azure roles
                      for Kubernetes with it.
                    type: boolean
                type: object
              additionalTags:
                additionalProperties:
                  type: string
                description: AdditionalTags are put on the AKS cluster, its group
                  and its network.
                maxProperties: 256
                type: object
              addonProfiles:
                description: AddonProfiles switch the add-ons of AKS on and off. Those
                  not listed are left as they are.
                items:
                  description: AddonProfile switches one add-on of AKS on or off.
                  properties:
                    config:
                      additionalProperties:
                        type: string
                      description: Config holds the add-on's settings.
                      maxProperties: 1024
                      type: object
                    enabled:
                      description: Enabled turns the add-on on.
                      type: boolean
                    name:
                      description: Name is Azure's name for the add-on, such as `azurepolicy`.
                      maxLength: 256
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
              apiServerAccessProfile:
                description: APIServerAccessProfile limits who can reach the API server.
                properties:
                  authorizedIPRanges:
                    description: 'AuthorizedIPRanges are the only ranges, in CIDR
                      form, that can reach a public API server. Default: all.'
                    items:
                      maxLength: 64
                      type: string
                    maxItems: 1024
                    type: array
                  enablePrivateCluster:
                    description: EnablePrivateCluster gives the API server an address
                      in the network only.
                    type: boolean
                  enablePrivateClusterPublicFQDN:
                    description: EnablePrivateClusterPublicFQDN also publishes that
                      address in public DNS.
                    type: boolean
                  privateDNSZone:
                    description: 'PrivateDNSZone holds the private name: `system`
                      (default), `none`, or the resource ID of a zone.'
                    maxLength: 2048
                    type: string
                type: object
                x-kubernetes-validations:
                - fieldPath: .privateDNSZone
                  message: 'a privateDNSZone of your own needs enablePrivateCluster:
                    set that to true'
                  rule: '!has(self.privateDNSZone) || self.privateDNSZone.lowerAscii()
                    in ["", "system", "none"] || self.?enablePrivateCluster.orValue(false)'
              asoManagedClusterPatches:
                description: |-
                  ASOManagedClusterPatches set what has no field here. Each is a JSON merge patch, in JSON or YAML, to a
                  ManagedCluster of Azure Service Operator. They are applied in order, after all other fields.
                items:
                  maxLength: 65536
                  type: string
                maxItems: 64
                type: array
              autoUpgradeProfile:
                description: AutoUpgradeProfile lets AKS upgrade the cluster by itself.
                properties:
                  upgradeChannel:
                    description: UpgradeChannel is `patch`, `stable` or `rapid` for
                      Kubernetes versions, `node-image` for images only, or `none`.
                    enum:
                    - node-image
                    - none
                    - patch
                    - rapid
                    - stable
                    type: string
                type: object
              autoscalerProfile:
                description: AutoScalerProfile tunes the autoscaler of all pools that
                  have `scaling`.
                properties:
                  balanceSimilarNodeGroups:
                    default: "false"
                    description: BalanceSimilarNodeGroups keeps pools that are alike
                      at the same size.
                    enum:
                    - "true"
                    - "false"
                    type: string
                  expander:
                    default: random
                    description: Expander picks the pool to grow.
                    enum:
                    - least-waste
                    - most-pods
                    - priority
                    - random
                    type: string
                  maxEmptyBulkDelete:
                    default: "10"
                    description: MaxEmptyBulkDelete is how many empty nodes may be
                      removed at once.
                    maxLength: 256
                    type: string
                  maxGracefulTerminationSec:
                    default: "600"
                    description: MaxGracefulTerminationSec is how many seconds pods
                      get to stop.
                    maxLength: 256
                    pattern: ^(\d+)$
                    type: string
                  maxNodeProvisionTime:
                    default: 15m
                    description: MaxNodeProvisionTime is how long to wait for a new
                      node.
                    maxLength: 256
                    pattern: ^(\d+)m$
                    type: string
                  maxTotalUnreadyPercentage:
                    default: "45"
                    description: MaxTotalUnreadyPercentage is the share of unready
                      nodes above which the autoscaler stops.
                    maxLength: 3
                    pattern: ^0*(100|[0-9]{1,2})$
                    type: string
                  newPodScaleUpDelay:
                    default: 0s
                    description: NewPodScaleUpDelay is how old a pending pod must
                      be to count.
                    maxLength: 256
                    type: string
                  okTotalUnreadyCount:
                    default: "3"
                    description: OkTotalUnreadyCount is how many nodes may be unready,
                      whatever that share.
                    maxLength: 256
                    pattern: ^(\d+)$
                    type: string
                  scaleDownDelayAfterAdd:
                    default: 10m
                    description: ScaleDownDelayAfterAdd is the pause in shrinking
                      after a node was added.
                    maxLength: 256
                    pattern: ^(\d+)m$
                    type: string
                  scaleDownDelayAfterDelete:
                    default: 10s
                    description: ScaleDownDelayAfterDelete is the pause in shrinking
                      after a node was removed.
                    maxLength: 256
                    pattern: ^(\d+)s$
                    type: string
                  scaleDownDelayAfterFailure:
                    default: 3m
                    description: ScaleDownDelayAfterFailure is the pause in shrinking
                      after that has failed.
                    maxLength: 256
                    pattern: ^(\d+)m$
                    type: string
                  scaleDownUnneededTime:
                    default: 10m
                    description: ScaleDownUnneededTime is how long a node must be
                      unneeded to be removed.
                    maxLength: 256
                    pattern: ^(\d+)m$
                    type: string
                  scaleDownUnreadyTime:
                    default: 20m
                    description: ScaleDownUnreadyTime is the same for a node that
                      is not ready.
                    maxLength: 256
                    pattern: ^(\d+)m$
                    type: string
                  scaleDownUtilizationThreshold:
                    default: "0.5"
                    description: ScaleDownUtilizationThreshold is the requested share
                      of a node, from 0 to 1, below which it is unneeded.
                    maxLength: 256
                    type: string
                  scanInterval:
                    default: 10s
                    description: ScanInterval is the time between looks at the cluster.
                    maxLength: 256
                    pattern: ^(\d+)s$
                    type: string
                  skipNodesWithLocalStorage:
                    default: "false"
                    description: SkipNodesWithLocalStorage spares nodes whose pods
                      use emptyDir or hostPath.
                    enum:
                    - "true"
                    - "false"
                    type: string
                  skipNodesWithSystemPods:
                    default: "true"
                    description: SkipNodesWithSystemPods spares nodes with pods of
                      kube-system, other than those of DaemonSets.
                    enum:
                    - "true"
                    - "false"
                    type: string
                type: object
              azureEnvironment:
                description: 'AzureEnvironment is the cloud: `AzurePublicCloud` (default),
                  `AzureChinaCloud` or `AzureUSGovernmentCloud`.'
                maxLength: 256
                type: string
              controlPlaneEndpoint:
                description: ControlPlaneEndpoint is where the API server is reached.
                  capaz sets it.
                properties:
                  host:
                    description: Host is a DNS name.
                    maxLength: 512
                    type: string
                  port:
                    description: Port is 443.
                    format: int32
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                type: object
              disableLocalAccounts:
                description: |-
                  DisableLocalAccounts turns off certificate sign-in. Cluster API's kubeconfig then carries a token of the
                  AzureClusterIdentity, which needs an administrator's rights in the cluster.
                type: boolean
              dnsPrefix:
                description: 'DNSPrefix begins the DNS name of the API server. Default:
                  `<name>`.'
                maxLength: 256
                pattern: ^([a-zA-Z0-9][a-zA-Z0-9-]{0,52}[a-zA-Z0-9])?$
                type: string
              dnsServiceIP:
                description: |-
                  DNSServiceIP is the address of the cluster's DNS service, inside the Cluster's service range. Default: that
                  range's address that ends in `.10`.
                maxLength: 64
                type: string
              enablePreviewFeatures:
                default: false
                description: EnablePreviewFeatures uses a preview version of Azure's
                  API for the cluster and its pools.
                type: boolean
              extensions:
                description: Extensions are installed in the cluster. One that leaves
                  the list is removed.
                items:
                  description: ClusterExtension is an application that Azure installs
                    and keeps in the cluster.
                  properties:
                    aksAssignedIdentityType:
                      description: AKSAssignedIdentityType is the sort of identity
                        that AKS gives the extension's pods.
                      enum:
                      - SystemAssigned
                      - UserAssigned
                      type: string
                    autoUpgradeMinorVersion:
                      default: true
                      description: AutoUpgradeMinorVersion lets Azure upgrade the
                        extension.
                      type: boolean
                    configurationSettings:
                      additionalProperties:
                        type: string
                      description: ConfigurationSettings are the extension's settings.
                      maxProperties: 1024
                      type: object
                    extensionType:
                      description: ExtensionType is what to install, such as `microsoft.flux`.
                      maxLength: 256
                      type: string
                    identity:
                      description: Identity gives the extension's Azure resource an
                        identity.
                      enum:
                      - SystemAssigned
                      type: string
                    name:
                      description: Name is the name of this installation.
                      maxLength: 256
                      type: string
                    plan:
                      description: Plan is the offer, for an extension from the Marketplace.
                      properties:
                        name:
                          description: 'Name is the ID of the plan. Default: `<name>-<product>`.'
                          maxLength: 256
                          type: string
                        product:
                          description: Product is the ID of the offer.
                          maxLength: 256
                          type: string
                        promotionCode:
                          description: PromotionCode is a code from the publisher.
                            It counts at creation only.
                          maxLength: 256
                          type: string
                        publisher:
                          description: Publisher is the ID of its publisher.
                          maxLength: 256
                          type: string
                        version:
                          description: Version is the version of the offer.
                          maxLength: 256
                          type: string
                      type: object
                    releaseTrain:
                      description: 'ReleaseTrain is where those upgrades come from.
                        Default: `Stable`.'
                      maxLength: 256
                      type: string
                    scope:
                      description: Scope is where the extension is installed. It counts
                        at creation only.
                      properties:
                        releaseNamespace:
                          description: ReleaseNamespace holds an extension that acts
                            on the whole cluster.
                          maxLength: 256
                          type: string
                        scopeType:
                          description: ScopeType is what the extension acts on.
                          enum:
                          - Cluster
                          - Namespace
                          type: string
                        targetNamespace:
                          description: TargetNamespace holds an extension that acts
                            on that namespace only.
                          maxLength: 256
                          type: string
                      required:
                      - scopeType
                      type: object
                      x-kubernetes-validations:
                      - message: 'scopeType Cluster takes releaseNamespace, and Namespace
                          takes targetNamespace: remove the other'
                        rule: 'self.scopeType == "Cluster" ? self.?targetNamespace.orValue("")
                          == "" : self.?releaseNamespace.orValue("") == ""'
                    version:
                      description: Version pins the extension's version.
                      maxLength: 256
                      type: string
                  required:
                  - extensionType
                  - name
                  type: object
                  x-kubernetes-validations:
                  - fieldPath: .version
                    message: 'an extension with a version cannot upgrade itself: set
                      autoUpgradeMinorVersion to false'
                    rule: self.?version.orValue("") == "" || !self.autoUpgradeMinorVersion
                maxItems: 64
                type: array
              fleetsMember:
                description: FleetsMember joins the cluster to a fleet that exists
                  already.
                properties:
                  group:
                    default: default
                    description: Group is the update group that the cluster belongs
                      to.
                    maxLength: 256
                    type: string
                  managerName:
                    description: ManagerName is the name of the fleet.
                    maxLength: 256
                    type: string
                  managerResourceGroup:
                    description: ManagerResourceGroup holds the fleet, in the cluster's
                      subscription.
                    maxLength: 256
                    type: string
                  name:
                    description: 'Name is the cluster''s name in the fleet. Default:
                      the name of the Cluster.'
                    maxLength: 256
                    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$
                    type: string
                required:
                - managerName
                - managerResourceGroup
                type: object
              httpProxyConfig:
                description: HTTPProxyConfig sends the outbound traffic of nodes and
                  pods through a proxy.
                properties:
                  httpProxy:
                    description: HTTPProxy is the URL of the proxy for HTTP.
                    maxLength: 2048
                    type: string
                  httpsProxy:
                    description: 'HTTPSProxy is the URL of the proxy for HTTPS. Default:
                      that for HTTP.'
                    maxLength: 2048
                    type: string
                  noProxy:
                    description: NoProxy are the hosts and ranges to reach directly.
                      AKS adds its own.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 1024
                    type: array
                  trustedCa:
                    description: TrustedCA is the proxy's certificate authority, as
                      PEM in base64.
                    maxLength: 262144
                    type: string
                type: object
              identity:
                description: 'Identity is what the control plane acts as in Azure.
                  Default: a system-assigned identity.'
                properties:
                  type:
                    default: SystemAssigned
                    description: Type is `SystemAssigned` for one that AKS makes,
                      or `UserAssigned`.
                    enum:
                    - SystemAssigned
                    - UserAssigned
                    type: string
                  userAssignedIdentityResourceID:
                    description: UserAssignedIdentityResourceID is the resource ID
                      of the user-assigned identity.
                    maxLength: 2048
                    type: string
                type: object
                x-kubernetes-validations:
                - message: 'userAssignedIdentityResourceID and type UserAssigned go
                    together: set both, or neither'
                  rule: (self.type == "UserAssigned") == (self.?userAssignedIdentityResourceID.orValue("")
                    != "")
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
              kubeletUserAssignedIdentity:
                description: |-
                  KubeletUserAssignedIdentity is the resource ID of the identity that nodes pull images with. It needs a
                  user-assigned `identity`. Default: AKS makes one.
                maxLength: 2048
                type: string
              loadBalancerProfile:
                description: LoadBalancerProfile tunes outbound traffic through that
                  load balancer.
                properties:
                  allocatedOutboundPorts:
                    description: 'AllocatedOutboundPorts is the number of source ports
                      for each node. Default, also for 0: Azure picks.'
                    format: int32
                    maximum: 64000
                    minimum: 0
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                  idleTimeoutInMinutes:
                    description: 'IdleTimeoutInMinutes is how long an idle connection
                      is kept. Default: 30.'
                    format: int32
                    maximum: 120
                    minimum: 4
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                  managedOutboundIPs:
                    description: 'ManagedOutboundIPs is how many public addresses
                      AKS makes. Default: 1.'
                    format: int32
                    maximum: 100
                    minimum: 1
                    type: integer
                    x-kubernetes-validations:
                    - message: use a whole number that fits in 32 bits
                      rule: self >= -2147483648 && self <= 2147483647
                  outboundIPPrefixes:
                    description: OutboundIPPrefixes are the resource IDs of public
                      prefixes to use instead.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 1024
                    type: array
                  outboundIPs:
                    description: OutboundIPs are the resource IDs of public addresses
                      to use instead.
                    items:
                      maxLength: 2048
                      type: string
                    maxItems: 1024
                    type: array
                type: object
                x-kubernetes-validations:
                - message: set at most one of managedOutboundIPs, outboundIPs and
                    outboundIPPrefixes
                  rule: '[has(self.managedOutboundIPs), self.?outboundIPs[?0].hasValue(),
                    self.?outboundIPPrefixes[?0].hasValue()].filter(given, given).size()
                    <= 1'
              loadBalancerSKU:
                default: Standard
                description: LoadBalancerSKU is the tier of the load balancer that
                  AKS makes.
                enum:
                - Basic
                - Standard
                type: string
              location:
                description: Location is the Azure region, such as `westeurope`. Nothing
                  is built without it.
                maxLength: 256
                type: string
              machineTemplate:
                description: MachineTemplate has no effect.
                type: object
              networkDataplane:
                description: 'NetworkDataplane carries the pods'' traffic. Default:
                  `azure`.'
                enum:
                - azure
                - cilium
                type: string
              networkPlugin:
                default: azure
                description: NetworkPlugin connects the pods; `none` leaves that to
                  a CNI of your own.
                enum:
                - azure
                - kubenet
                - none
                type: string
              networkPluginMode:
                description: NetworkPluginMode set to `overlay` takes pods' addresses
                  from a range outside the subnet.
                enum:
                - overlay
                type: string
              networkPolicy:
                description: 'NetworkPolicy is the engine that enforces NetworkPolicies.
                  Default: none.'
                enum:
                - azure
                - calico
                - cilium
                type: string
              nodeResourceGroupName:
                description: |-
                  NodeResourceGroupName is the group that AKS makes for the nodes. Default:
                  `MC_<resourceGroupName>_<name>_<location>`.
                maxLength: 256
                type: string
              oidcIssuerProfile:
                description: OIDCIssuerProfile publishes the issuer of the cluster's
                  service account tokens.
                properties:
                  enabled:
                    default: false
                    description: Enabled publishes the issuer. Its URL is in the status,
                      and in the ConfigMap `<cluster>-aso-oidc-issuer-profile`.
                    type: boolean
                type: object
              outboundType:
                description: 'OutboundType is the nodes'' way to the internet. Default:
                  `loadBalancer`.'
                enum:
                - loadBalancer
                - managedNATGateway
                - userAssignedNATGateway
                - userDefinedRouting
                type: string
              resourceGroupName:
                description: |-
                  ResourceGroupName holds the AKS cluster. It is created if missing, and then deleted with the cluster. Default:
                  the name of the Cluster.
                maxLength: 256
                type: string
              securityProfile:
                description: SecurityProfile switches security features of AKS on.
                properties:
                  azureKeyVaultKms:
                    description: AzureKeyVaultKMS encrypts the cluster's Secrets with
                      a key of yours.
                    properties:
                      enabled:
                        description: Enabled turns the encryption on.
                        type: boolean
                      keyID:
                        description: KeyID is the URL of a version of the key.
                        maxLength: 2048
                        type: string
                      keyVaultNetworkAccess:
                        default: Public
                        description: KeyVaultNetworkAccess is `Public`, or `Private`
                          for a vault behind a private link.
                        maxLength: 256
                        type: string
                      keyVaultResourceID:
                        description: KeyVaultResourceID is the resource ID of a private
                          vault.
                        maxLength: 2048
                        type: string
                    type: object
                    x-kubernetes-validations:
                    - message: 'keyVaultResourceID and keyVaultNetworkAccess Private
                        go together: set both, or neither'
                      rule: (self.keyVaultNetworkAccess == "Private") == (self.?keyVaultResourceID.orValue("")
                        != "")
                  defender:
                    description: Defender connects the cluster to Microsoft Defender.
                    properties:
                      logAnalyticsWorkspaceResourceID:
                        description: LogAnalyticsWorkspaceResourceID is the resource
                          ID of the workspace that gets the findings.
                        maxLength: 2048
                        type: string
                      securityMonitoring:
                        description: SecurityMonitoring switches the detection of
                          threats on.
                        properties:
                          enabled:
                            description: Enabled turns the feature on.
                            type: boolean
                        type: object
                    type: object
                  imageCleaner:
                    description: ImageCleaner removes unused images from the nodes.
                    properties:
                      enabled:
                        description: Enabled turns the cleaner on.
                        type: boolean
                      intervalHours:
                        description: 'IntervalHours is the time between runs. Default:
                          a week.'
                        format: int32
                        maximum: 2160
                        minimum: 24
                        type: integer
                        x-kubernetes-validations:
                        - message: use a whole number that fits in 32 bits
                          rule: self >= -2147483648 && self <= 2147483647
                    type: object
                  workloadIdentity:
                    description: WorkloadIdentity lets pods sign in to Entra with
                      their service accounts.
                    properties:
                      enabled:
                        description: Enabled turns the feature on.
                        type: boolean
                    type: object
                type: object
              sku:
                description: 'SKU is the pricing tier. Default: `Free`.'
                properties:
                  tier:
                    default: Free
                    description: Tier is `Free`, or `Standard` for an uptime agreement.
                      `Paid` is an old name for `Standard`.
                    enum:
                    - Free
                    - Paid
                    - Standard
                    type: string
                type: object
              sshPublicKey:
                description: 'SSHPublicKey is a line of authorized_keys, in base64,
                  for the user `azureuser` on Linux nodes. Default: no key.'
                maxLength: 16384
                type: string
              subscriptionID:
                description: 'SubscriptionID is the subscription to build in. Default:
                  the manager''s `AZURE_SUBSCRIPTION_ID`.'
                maxLength: 256
                type: string
              version:
                description: Version is the Kubernetes version, such as `v1.34.1`.
                  A cluster that has upgraded itself past it is left there.
                maxLength: 64
                pattern: ^(v?(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)\.(0|[1-9][0-9]*)[-0-9a-zA-Z_.+]*)?$
                type: string
              virtualNetwork:
                description: VirtualNetwork is the network of the nodes.
                properties:
                  cidrBlock:
                    default: 10.0.0.0/8
                    description: |-
                      CIDRBlock is the address space. If `virtualNetwork` is left out altogether, an overlay cluster gets
                      `10.224.0.0/12`.
                    maxLength: 64
                    type: string
                  name:
                    description: 'Name is the name of the network. Default: `<name>`.'
                    maxLength: 256
                    type: string
                  resourceGroup:
                    description: 'ResourceGroup holds the network. Default: the cluster''s
                      group.'
                    maxLength: 256
                    type: string
                  subnet:
                    description: Subnet holds the nodes of pools that name no other.
                    properties:
                      cidrBlock:
                        default: 10.240.0.0/16
                        description: CIDRBlock is the address range. If `subnet` is
                          left out altogether, an overlay cluster gets `10.224.0.0/16`.
                        maxLength: 64
                        type: string
                      name:
                        description: 'Name is the name of the subnet. Default: `<name>`,
                          or the name of the template that the object was made from.'
                        maxLength: 256
                        type: string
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
                              description: 'CustomNetworkInterfaceName names the endpoint''s
                                network interface. Default: Azure picks.'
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
                                description: PrivateLinkServiceConnection joins a
                                  private endpoint to a service.
                                properties:
                                  groupIDs:
                                    description: GroupIDs pick the parts of the service
                                      to connect to, such as `blob`.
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
                      serviceEndpoints:
                        description: ServiceEndpoints route traffic for Azure services
                          over Azure's own network.
                        items:
                          description: ServiceEndpointSpec describes a service endpoint.
                          properties:
                            locations:
                              description: Locations are the regions in which to reach
                                it, or `*` for all.
                              items:
                                maxLength: 256
                                pattern: ^(\*|[a-z][a-z0-9]*)$
                                type: string
                              maxItems: 1024
                              minItems: 1
                              type: array
                            service:
                              description: Service is the Azure service, such as `Microsoft.Storage`.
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
            x-kubernetes-validations:
            - fieldPath: .networkPluginMode
              message: 'kubenet has no overlay mode: set networkPlugin to azure, or
                remove networkPluginMode'
              rule: self.?networkPluginMode.orValue("") != "overlay" || self.networkPlugin
                != "kubenet"
            - fieldPath: .networkPolicy
              message: 'the cilium policy needs the cilium data plane: change networkPolicy
                or networkDataplane'
              rule: self.?networkPolicy.orValue("") != "cilium" || self.?networkDataplane.orValue("")
                != "azure"
            - fieldPath: .networkDataplane
              message: the cilium data plane needs networkPluginMode overlay and networkPolicy
                cilium
              rule: self.?networkDataplane.orValue("") != "cilium" || has(self.networkPluginMode)
                && self.?networkPolicy.orValue("") == "cilium"
            - fieldPath: .disableLocalAccounts
              message: 'nobody could sign in: add aadProfile, or remove disableLocalAccounts'
              rule: '!self.?disableLocalAccounts.orValue(false) || has(self.aadProfile)'
            - fieldPath: .securityProfile.azureKeyVaultKms
              message: azureKeyVaultKms needs an identity of type UserAssigned
              rule: '!self.?securityProfile.azureKeyVaultKms.enabled.orValue(false)
                || self.?identity.type.orValue("") == "UserAssigned"'
            - fieldPath: .securityProfile.workloadIdentity
              message: 'workloadIdentity needs an issuer: set oidcIssuerProfile.enabled
                to true'
              rule: '!self.?securityProfile.workloadIdentity.enabled.orValue(false)
                || self.?oidcIssuerProfile.enabled.orValue(false)'
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              autoUpgradeVersion:
                description: AutoUpgradeVersion is the version last seen while AKS
                  upgraded the cluster by itself.
                maxLength: 256
                type: string
              conditions:
                description: |-
                  Conditions are `Ready`, which sums up the rest, `Available`, `RollingOut`, and one for each sort of Azure
                  resource.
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
              externalManagedControlPlane:
                description: ExternalManagedControlPlane tells Cluster API that the
                  control plane has no Machines.
                type: boolean
              initialization:
                description: Initialization repeats `initialized` for Cluster API's
                  v1beta2 contract.
                properties:
                  controlPlaneInitialized:
                    description: ControlPlaneInitialized turns true once the API server
                      has a kubeconfig, and stays true.
                    type: boolean
                type: object
              initialized:
                description: Initialized is the same as `ready`.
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
              oidcIssuerProfile:
                description: OIDCIssuerProfile describes the issuer of the cluster's
                  service account tokens.
                properties:
                  issuerURL:
                    description: IssuerURL is what a federated credential names as
                      its issuer.
                    maxLength: 2048
                    type: string
                type: object
              ready:
                description: Ready turns true once the cluster is first usable, and
                  stays true. For health, read the conditions.
                type: boolean
              version:
                description: Version is the version that the control plane runs. It
                  changes when an upgrade has ended.
                maxLength: 256
                type: string
              versions:
                description: Versions has one entry, which repeats `version` for Cluster
                  API's v1beta2 contract.
                items:
                  description: StatusVersion is a Kubernetes version that a control
                    plane runs.
                  properties:
                    version:
                      description: Version is as in `v1.34.1`.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - version
                  type: object
                maxItems: 100
                type: array
                x-kubernetes-list-map-keys:
                - version
                x-kubernetes-list-type: map
            type: object
        type: object
        x-kubernetes-validations:
        - message: 'Azure reserves the words microsoft and windows: choose a name
            without them'
          rule: '!self.metadata.name.lowerAscii().contains("microsoft") && !self.metadata.name.lowerAscii().contains("windows")'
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
        - fieldPath: .spec.resourceGroupName
          message: 'resourceGroupName cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.resourceGroupName.orValue("")
            == "" || oldSelf.?spec.resourceGroupName.orValue("") in ["", self.?spec.resourceGroupName.orValue("")]'
        - fieldPath: .spec.nodeResourceGroupName
          message: 'nodeResourceGroupName cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.nodeResourceGroupName.orValue("")
            == "" || oldSelf.?spec.nodeResourceGroupName.orValue("") in ["", self.?spec.nodeResourceGroupName.orValue("")]'
        - fieldPath: .spec.azureEnvironment
          message: 'azureEnvironment cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.azureEnvironment.orValue("")
            == "" || oldSelf.?spec.azureEnvironment.orValue("") in ["", self.?spec.azureEnvironment.orValue("")]'
        - fieldPath: .spec.dnsPrefix
          message: 'dnsPrefix cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.dnsPrefix.orValue("")
            == "" || oldSelf.?spec.dnsPrefix.orValue("") in ["", self.?spec.dnsPrefix.orValue("")]'
        - fieldPath: .spec.dnsServiceIP
          message: 'dnsServiceIP cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.dnsServiceIP.orValue("")
            == "" || oldSelf.?spec.dnsServiceIP.orValue("") in ["", self.?spec.dnsServiceIP.orValue("")]'
        - fieldPath: .spec.sshPublicKey
          message: 'the cluster''s sshPublicKey is fixed once it is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.sshPublicKey.orValue("")
            == "" || oldSelf.?spec.sshPublicKey.orValue("") in ["", self.?spec.sshPublicKey.orValue("")]'
        - fieldPath: .spec.networkPlugin
          message: 'networkPlugin cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkPlugin.orValue("")
            == "" || oldSelf.?spec.networkPlugin.orValue("") in ["", self.?spec.networkPlugin.orValue("")]'
        - fieldPath: .spec.networkPolicy
          message: 'networkPolicy cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkPolicy.orValue("")
            == "" || oldSelf.?spec.networkPolicy.orValue("") in ["", self.?spec.networkPolicy.orValue("")]'
        - fieldPath: .spec.networkDataplane
          message: 'networkDataplane cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.networkDataplane.orValue("")
            == "" || oldSelf.?spec.networkDataplane.orValue("") in ["", self.?spec.networkDataplane.orValue("")]'
        - fieldPath: .spec.loadBalancerSKU
          message: 'loadBalancerSKU cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.loadBalancerSKU.orValue("")
            == "" || oldSelf.?spec.loadBalancerSKU.orValue("") in ["", self.?spec.loadBalancerSKU.orValue("")]'
        - fieldPath: .spec.outboundType
          message: 'outboundType cannot change once the cluster is provisioned: restore
            it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.outboundType.orValue("")
            == "" || oldSelf.?spec.outboundType.orValue("") in ["", self.?spec.outboundType.orValue("")]'
        - fieldPath: .spec.virtualNetwork.name
          message: 'virtualNetwork.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.name.orValue("")
            == "" || oldSelf.?spec.virtualNetwork.name.orValue("") in ["", self.?spec.virtualNetwork.name.orValue("")]'
        - fieldPath: .spec.virtualNetwork.resourceGroup
          message: 'virtualNetwork.resourceGroup cannot change once the cluster is
            provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.resourceGroup.orValue("")
            == "" || oldSelf.?spec.virtualNetwork.resourceGroup.orValue("") in ["",
            self.?spec.virtualNetwork.resourceGroup.orValue("")]'
        - fieldPath: .spec.virtualNetwork.cidrBlock
          message: 'virtualNetwork.cidrBlock cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.cidrBlock.orValue("")
            == "" || oldSelf.?spec.virtualNetwork.cidrBlock.orValue("") in ["", self.?spec.virtualNetwork.cidrBlock.orValue("")]'
        - fieldPath: .spec.virtualNetwork.subnet.name
          message: 'virtualNetwork.subnet.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.subnet.name.orValue("")
            == "" || oldSelf.?spec.virtualNetwork.subnet.name.orValue("") in ["",
            self.?spec.virtualNetwork.subnet.name.orValue("")]'
        - fieldPath: .spec.virtualNetwork.subnet.cidrBlock
          message: 'virtualNetwork.subnet.cidrBlock cannot change once the cluster
            is provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.virtualNetwork.subnet.cidrBlock.orValue("")
            == "" || oldSelf.?spec.virtualNetwork.subnet.cidrBlock.orValue("") in
            ["", self.?spec.virtualNetwork.subnet.cidrBlock.orValue("")]'
        - fieldPath: .spec.apiServerAccessProfile.privateDNSZone
          message: 'apiServerAccessProfile.privateDNSZone cannot change once the cluster
            is provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.privateDNSZone.orValue("")
            == "" || oldSelf.?spec.apiServerAccessProfile.privateDNSZone.orValue("")
            in ["", self.?spec.apiServerAccessProfile.privateDNSZone.orValue("")]'
        - fieldPath: .spec.fleetsMember.name
          message: 'fleetsMember.name cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.fleetsMember.name.orValue("")
            == "" || oldSelf.?spec.fleetsMember.name.orValue("") in ["", self.?spec.fleetsMember.name.orValue("")]'
        - fieldPath: .spec.apiServerAccessProfile.enablePrivateCluster
          message: 'apiServerAccessProfile.enablePrivateCluster cannot change once
            the cluster is provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.enablePrivateCluster.orValue(false)
            == oldSelf.?spec.apiServerAccessProfile.enablePrivateCluster.orValue(false)'
        - fieldPath: .spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN
          message: 'apiServerAccessProfile.enablePrivateClusterPublicFQDN cannot change
            once the cluster is provisioned: restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN.orValue(false)
            == oldSelf.?spec.apiServerAccessProfile.enablePrivateClusterPublicFQDN.orValue(false)'
        - fieldPath: .spec.httpProxyConfig
          message: 'httpProxyConfig cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || !self.?spec.httpProxyConfig.hasValue()
            || !oldSelf.?spec.httpProxyConfig.hasValue() || self.spec.httpProxyConfig
            == oldSelf.spec.httpProxyConfig'
        - fieldPath: .spec.disableLocalAccounts
          message: 'disableLocalAccounts cannot change once the cluster is provisioned:
            restore it, or create a new cluster'
          rule: '!oldSelf.?status.ready.orValue(false) || !self.?spec.disableLocalAccounts.hasValue()
            || !oldSelf.?spec.disableLocalAccounts.hasValue() || self.spec.disableLocalAccounts
            == oldSelf.spec.disableLocalAccounts'
        - fieldPath: .spec.version
          message: 'AKS cannot be downgraded: set version to that in status.version,
            or a later one'
          rule: '!self.?spec.version.hasValue() || !self.spec.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)")
            || !oldSelf.?spec.version.hasValue() || !oldSelf.spec.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)")
            || !oldSelf.?status.version.hasValue() || !oldSelf.status.version.matches("^v?1[.][0-9]{1,4}[.][0-9]{1,4}([^0-9]|$)")
            || int(self.spec.version.find("[.][0-9]+").substring(1)) * 10000 + int(self.spec.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$"))
            >= [int(oldSelf.spec.version.find("[.][0-9]+").substring(1)) * 10000 +
            int(oldSelf.spec.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$")),
            int(oldSelf.status.version.find("[.][0-9]+").substring(1)) * 10000 + int(oldSelf.status.version.find("[.][0-9]+[.][0-9]+").find("[0-9]+$"))].min()'
        - fieldPath: .spec.aadProfile.managed
          message: 'aadProfile.managed cannot be turned off once the cluster is provisioned:
            set it to true again'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.aadProfile.managed.orValue(false)
            || !oldSelf.?spec.aadProfile.managed.orValue(false)'
        - fieldPath: .spec.oidcIssuerProfile.enabled
          message: 'oidcIssuerProfile.enabled cannot be turned off once the cluster
            is provisioned: set it to true again'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.oidcIssuerProfile.enabled.orValue(false)
            || !oldSelf.?spec.oidcIssuerProfile.enabled.orValue(false)'
        - fieldPath: .spec.autoUpgradeProfile.upgradeChannel
          message: 'autoUpgradeProfile.upgradeChannel cannot be left out once it is
            set: set it to none instead'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.autoUpgradeProfile.upgradeChannel.hasValue()
            || !oldSelf.?spec.autoUpgradeProfile.upgradeChannel.hasValue()'
        - fieldPath: .spec.securityProfile.azureKeyVaultKms
          message: 'securityProfile.azureKeyVaultKms cannot be left out once it is
            set: set enabled to false instead'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.azureKeyVaultKms.hasValue()
            || !oldSelf.?spec.securityProfile.azureKeyVaultKms.hasValue()'
        - fieldPath: .spec.securityProfile.defender
          message: 'securityProfile.defender cannot be left out once it is set: set
            securityMonitoring.enabled to false instead'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.defender.hasValue()
            || !oldSelf.?spec.securityProfile.defender.hasValue()'
        - fieldPath: .spec.securityProfile.imageCleaner
          message: 'securityProfile.imageCleaner cannot be left out once it is set:
            set enabled to false instead'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.imageCleaner.hasValue()
            || !oldSelf.?spec.securityProfile.imageCleaner.hasValue()'
        - fieldPath: .spec.securityProfile.workloadIdentity
          message: 'securityProfile.workloadIdentity cannot be left out once it is
            set: set enabled to false instead'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.securityProfile.workloadIdentity.hasValue()
            || !oldSelf.?spec.securityProfile.workloadIdentity.hasValue()'
        - fieldPath: .spec.addonProfiles
          message: 'an add-on cannot be left out once it is set: set enabled to false
            instead'
          rule: '!oldSelf.?status.ready.orValue(false) || !oldSelf.?spec.addonProfiles.hasValue()
            || oldSelf.spec.addonProfiles.all(a, self.?spec.addonProfiles.hasValue()
            && self.spec.addonProfiles.exists(b, a.name == b.name))'
        - fieldPath: .spec.aadProfile.adminGroupObjectIDs
          message: 'the last of the adminGroupObjectIDs cannot be removed: name another
            group first'
          rule: '!oldSelf.?status.ready.orValue(false) || self.?spec.aadProfile.adminGroupObjectIDs[?0].hasValue()
            || !oldSelf.?spec.aadProfile.adminGroupObjectIDs[?0].hasValue()'
        - fieldPath: .spec.networkPluginMode
          message: 'a cluster with a networkPolicy cannot move to an overlay: remove
            networkPluginMode'
          rule: '!oldSelf.?status.ready.orValue(false) || !self.?spec.networkPluginMode.hasValue()
            || oldSelf.?spec.networkPluginMode.hasValue() || !oldSelf.?spec.networkPolicy.hasValue()'
        - fieldPath: .spec.extensions
          message: 'an extension keeps its extensionType, identity and scope: remove
            it, and add it again once it has gone'
          rule: '!oldSelf.?status.ready.orValue(false) || !oldSelf.?spec.extensions.hasValue()
            || !self.?spec.extensions.hasValue() || self.spec.extensions.all(a, oldSelf.spec.extensions.all(b,
            a.name != b.name || a.extensionType == b.extensionType && has(a.identity)
            == has(b.identity) && has(a.scope) == has(b.scope) && (!has(a.scope) ||
            a.scope.scopeType == b.scope.scopeType)))'
    served: true
    storage: true
    subresources:
      status: {}
