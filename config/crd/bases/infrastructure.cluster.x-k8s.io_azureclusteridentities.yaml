---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azureclusteridentities.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureClusterIdentity
    listKind: AzureClusterIdentityList
    plural: azureclusteridentities
    singular: azureclusteridentity
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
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
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Message
      priority: 1
      type: string
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureClusterIdentity is a way to sign in to Azure, and the namespaces
          that may use it.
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
            description: Spec says how to sign in.
            properties:
              allowedNamespaces:
                description: |-
                  AllowedNamespaces are the namespaces whose clusters may use the identity. Left out, it allows none, not even the
                  identity's own; `{}` allows all.
                nullable: true
                properties:
                  list:
                    description: List names namespaces exactly. An empty list allows
                      none, unlike one that is left out.
                    items:
                      maxLength: 256
                      type: string
                    maxItems: 16384
                    nullable: true
                    type: array
                  selector:
                    description: Selector matches namespaces by their labels. An empty
                      selector matches none.
                    nullable: true
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                type: object
              certPath:
                description: CertPath is a certificate file in the manager's container,
                  which takes the place of `clientSecret`.
                maxLength: 4096
                type: string
              clientID:
                description: ClientID is the client ID of the application or managed
                  identity.
                maxLength: 256
                type: string
              clientSecret:
                description: |-
                  ClientSecret names the Secret of a service principal. A password is under the key `clientSecret`. A certificate
                  is under `certificate`, with an optional `password`, or under `clientSecret`.
                properties:
                  name:
                    description: Name is the name of the Secret.
                    maxLength: 256
                    type: string
                  namespace:
                    description: 'Namespace is the namespace of the Secret. Default:
                      that of the identity.'
                    maxLength: 256
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              resourceID:
                description: ResourceID has no effect.
                maxLength: 2048
                type: string
              tenantID:
                description: TenantID is the Microsoft Entra tenant to sign in to.
                maxLength: 256
                type: string
              type:
                description: Type is the sort of credential. `ManualServicePrincipal`
                  is an old name for `ServicePrincipal`.
                enum:
                - ServicePrincipal
                - UserAssignedMSI
                - ManualServicePrincipal
                - ServicePrincipalCertificate
                - WorkloadIdentity
                - UserAssignedIdentityCredential
                type: string
              userAssignedIdentityCredentialsCloudType:
                description: |-
                  UserAssignedIdentityCredentialsCloudType is the cloud of that file: `public` (default), `china` or
                  `usgovernment`.
                maxLength: 256
                type: string
              userAssignedIdentityCredentialsPath:
                description: |-
                  UserAssignedIdentityCredentialsPath is the JSON file, in the manager's container, of a
                  `UserAssignedIdentityCredential`.
                maxLength: 4096
                type: string
            required:
            - clientID
            - tenantID
            - type
            type: object
            x-kubernetes-validations:
            - fieldPath: .resourceID
              message: 'resourceID has no effect: remove it'
              rule: self.type == "UserAssignedMSI" || self.?resourceID.orValue("")
                == ""
            - fieldPath: .userAssignedIdentityCredentialsPath
              message: remove userAssignedIdentityCredentialsPath, or set type to
                UserAssignedIdentityCredential
              rule: self.type == "UserAssignedIdentityCredential" || self.?userAssignedIdentityCredentialsPath.orValue("")
                == ""
            - fieldPath: .userAssignedIdentityCredentialsCloudType
              message: remove userAssignedIdentityCredentialsCloudType, or set type
                to UserAssignedIdentityCredential
              rule: self.type == "UserAssignedIdentityCredential" || self.?userAssignedIdentityCredentialsCloudType.orValue("")
                == ""
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              conditions:
                description: Conditions hold `Ready`, which says whether the credential
                  can be loaded.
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
              observedGeneration:
                description: ObservedGeneration is the `metadata.generation` that
                  capaz last acted on, or -1 before it has.
                format: int64
                type: integer
                x-kubernetes-validations:
                - message: use a whole number that fits in 64 bits
                  rule: type(self) == int
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
