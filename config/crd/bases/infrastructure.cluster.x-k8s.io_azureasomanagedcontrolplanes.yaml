---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: ""
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azureasomanagedcontrolplanes.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureASOManagedControlPlane
    listKind: AzureASOManagedControlPlaneList
    plural: azureasomanagedcontrolplanes
    singular: azureasomanagedcontrolplane
  scope: Namespaced
  versions:
  - deprecated: true
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AzureASOManagedControlPlane is the v1beta1 kind of that name.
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
            description: Spec is what to build.
            properties:
              resources:
                description: |-
                  Resources are complete manifests of Azure Service Operator, which capaz itself carries out; at most 128 are
                  supported. Removing one deletes its resource in Azure, unless its reconcile policy says otherwise.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 1024
                type: array
              version:
                description: |-
                  Version is the Kubernetes version, such as `v1.34.1`. A cluster that has upgraded itself is never taken back.
                  Default: the ManagedCluster's `kubernetesVersion`.
                maxLength: 256
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              conditions:
                description: Conditions are `Ready`, which names the manifest that
                  is in the way, and those that add detail to it.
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
              controlPlaneEndpoint:
                description: 'ControlPlaneEndpoint is where the API server is reached:
                  its private name if it has one.'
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
              externalManagedControlPlane:
                description: ExternalManagedControlPlane tells Cluster API that no
                  Machine runs the control plane.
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
                description: Initialized turns true once the API server has a kubeconfig,
                  and stays true.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the `metadata.generation` that
                  capaz last acted on, or -1 before it has.
                format: int64
                type: integer
                x-kubernetes-validations:
                - message: use a whole number that fits in 64 bits
                  rule: type(self) == int
              ready:
                description: Ready turns true once the object is first usable, and
                  stays true. For health, read the conditions.
                type: boolean
              resources:
                description: Resources has an entry for each manifest, and then for
                  each removed one whose resource is still being deleted.
                items:
                  description: ResourceStatus says how the resource of one manifest
                    stands.
                  properties:
                    ready:
                      description: Ready is true while Azure matches the manifest.
                      type: boolean
                    resource:
                      description: Resource names the manifest.
                      properties:
                        group:
                          description: Group is the API group in the manifest's `apiVersion`.
                          type: string
                        kind:
                          description: Kind is the manifest's kind.
                          type: string
                        name:
                          description: Name is the manifest's `metadata.name`.
                          type: string
                        version:
                          description: Version is the version in the manifest's `apiVersion`.
                          type: string
                      required:
                      - group
                      - kind
                      - name
                      - version
                      type: object
                  required:
                  - ready
                  - resource
                  type: object
                type: array
              version:
                description: Version is the Kubernetes version that the control plane
                  runs. It changes when an upgrade has ended.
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
    served: true
    storage: false
    subresources:
      status: {}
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
          AzureASOManagedControlPlane is an AKS cluster, given as manifests of Azure Service Operator. The first
          ManagedCluster among them is the one meant.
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
            description: Spec is what to build.
            properties:
              resources:
                description: |-
                  Resources are complete manifests of Azure Service Operator, which capaz itself carries out; at most 128 are
                  supported. Removing one deletes its resource in Azure, unless its reconcile policy says otherwise.
                items:
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 1024
                type: array
              version:
                description: |-
                  Version is the Kubernetes version, such as `v1.34.1`. A cluster that has upgraded itself is never taken back.
                  Default: the ManagedCluster's `kubernetesVersion`.
                maxLength: 256
                type: string
            type: object
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              conditions:
                description: Conditions are `Ready`, which names the manifest that
                  is in the way, and those that add detail to it.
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
              controlPlaneEndpoint:
                description: 'ControlPlaneEndpoint is where the API server is reached:
                  its private name if it has one.'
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
              externalManagedControlPlane:
                description: ExternalManagedControlPlane tells Cluster API that no
                  Machine runs the control plane.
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
                description: Initialized turns true once the API server has a kubeconfig,
                  and stays true.
                type: boolean
              observedGeneration:
                description: ObservedGeneration is the `metadata.generation` that
                  capaz last acted on, or -1 before it has.
                format: int64
                type: integer
                x-kubernetes-validations:
                - message: use a whole number that fits in 64 bits
                  rule: type(self) == int
              ready:
                description: Ready turns true once the object is first usable, and
                  stays true. For health, read the conditions.
                type: boolean
              resources:
                description: Resources has an entry for each manifest, and then for
                  each removed one whose resource is still being deleted.
                items:
                  description: ResourceStatus says how the resource of one manifest
                    stands.
                  properties:
                    ready:
                      description: Ready is true while Azure matches the manifest.
                      type: boolean
                    resource:
                      description: Resource names the manifest.
                      properties:
                        group:
                          description: Group is the API group in the manifest's `apiVersion`.
                          type: string
                        kind:
                          description: Kind is the manifest's kind.
                          type: string
                        name:
                          description: Name is the manifest's `metadata.name`.
                          type: string
                        version:
                          description: Version is the version in the manifest's `apiVersion`.
                          type: string
                      required:
                      - group
                      - kind
                      - name
                      - version
                      type: object
                  required:
                  - ready
                  - resource
                  type: object
                type: array
              version:
                description: Version is the Kubernetes version that the control plane
                  runs. It changes when an upgrade has ended.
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
    served: true
    storage: true
    subresources:
      status: {}
