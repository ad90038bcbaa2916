---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  labels:
    cluster.x-k8s.io/v1beta1: v1beta1
    cluster.x-k8s.io/v1beta2: v1beta1
  name: azureasomanagedclustertemplates.infrastructure.cluster.x-k8s.io
spec:
  group: infrastructure.cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: AzureASOManagedClusterTemplate
    listKind: AzureASOManagedClusterTemplateList
    plural: azureasomanagedclustertemplates
    singular: azureasomanagedclustertemplate
  scope: Namespaced
  versions:
  - deprecated: true
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: AzureASOManagedClusterTemplate is the v1beta1 kind of that name.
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
                description: Template is copied into each AzureASOManagedCluster.
                properties:
                  metadata:
                    description: Metadata is put on each object.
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
                    description: Spec may be empty, for the patches of a ClusterClass
                      to fill.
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
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: false
  - name: v1beta1
    schema:
      openAPIV3Schema:
        description: AzureASOManagedClusterTemplate is what a ClusterClass makes AzureASOManagedClusters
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
                description: Template is copied into each AzureASOManagedCluster.
                properties:
                  metadata:
                    description: Metadata is put on each object.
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
                    description: Spec may be empty, for the patches of a ClusterClass
                      to fill.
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
                    type: object
                type: object
            required:
            - template
            type: object
        type: object
    served: true
    storage: true
