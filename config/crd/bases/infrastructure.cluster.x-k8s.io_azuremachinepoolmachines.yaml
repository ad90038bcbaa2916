---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azuremachinepoolmachines.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureMachinePoolMachine
    listKind: AzureMachinePoolMachineList
    plural: azuremachinepoolmachines
    shortNames:
    - ampm
    singular: azuremachinepoolmachine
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
    - jsonPath: .status.latestModelApplied
      name: Up-to-date
      type: boolean
    - jsonPath: .status.version
      name: Version
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.provisioningState
      name: State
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
        description: |-
          AzureMachinePoolMachine is one instance of an AzureMachinePool. capaz creates it, and Cluster API gives it a
          Machine. To remove the instance, delete that Machine, which drains the node first.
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
            description: Spec names the instance.
            properties:
              instanceID:
                description: InstanceID is the instance's number in a `Uniform` scale
                  set, or the VM's name in a `Flexible` one.
                maxLength: 256
                type: string
              providerID:
                description: ProviderID is the instance's resource ID after `azure://`,
                  as its Node has it.
                maxLength: 2048
                type: string
            required:
            - providerID
            type: object
            x-kubernetes-validations:
            - fieldPath: .providerID
              message: 'the object stands for one instance: restore providerID'
              rule: oldSelf.providerID in ["", self.providerID]
          status:
            default:
              observedGeneration: -1
            description: Status is what was last observed.
            properties:
              conditions:
                description: |-
                  Conditions are `Ready`, which is about the VM, and `NodeHealthy`, which repeats what the Machine says
                  of its node.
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
              failureDomain:
                description: FailureDomain is the availability zone that the instance
                  is in.
                type: string
              failureMessage:
                description: FailureMessage explains that fault.
                type: string
              failureReason:
                description: FailureReason is a fault that CAPZ took to be final.
                  capaz clears it.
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
              instanceName:
                description: InstanceName is the instance's host name.
                type: string
              interruptible:
                description: Interruptible is true for a spot VM.
                type: boolean
              latestModelApplied:
                description: |-
                  LatestModelApplied is true if the instance was built from the pool's present spec. Unlike Azure's flag of
                  that name, it ignores bootstrap data and what others add to the scale set.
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
              nodeRef:
                description: NodeRef names the Node in the workload cluster.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                description: ObservedGeneration is the `metadata.generation` that
                  capaz last acted on, or -1 before it has.
                format: int64
                type: integer
                x-kubernetes-validations:
                - message: use a whole number that fits in 64 bits
                  rule: type(self) == int
              provisioningState:
                description: ProvisioningState is the instance's provisioning state
                  in Azure.
                type: string
              ready:
                description: Ready is true once the VM is provisioned. For health,
                  read the conditions.
                type: boolean
              version:
                description: Version is that of the node's kubelet.
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
