# Refuses to delete the manager's own namespace while it has objects that only the manager can release. The pod would go
# first, and the namespace would never end. A policy reads one kind, so there are three, which differ only in that kind
# and in their validation.
#
# The parameters are the objects of the namespace that is being deleted. A namespace is the manager's if its account
# capz-manager has a manager's rights, and not because every account has them. Errors are ignored, so that a missing CRD
# keeps no namespace from being deleted.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capz-namespace-has-clusters
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: of-a-manager
    expression: >-
      ['capz-manager', 'any-other-account'].map(account, authorizer.serviceAccount(request.name, account).
        group('infrastructure.cluster.x-k8s.io').resource('azureclusters').subresource('status').
        namespace(request.name).check('patch').allowed()) == [true, false]
  validations:
  - expression: >-
      !params.?spec.infrastructureRef.kind.orValue('').startsWith('Azure')
    reason: Forbidden
    messageExpression: >-
      'the manager of capaz runs in this namespace, and would go before Cluster ' + params.metadata.name +
      '; first delete or move the Clusters here, and wait until they have gone'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capz-namespace-has-clusters
spec:
  policyName: capz-namespace-has-clusters
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capz-namespace-has-identities
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta1, kind: AzureClusterIdentity}
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: of-a-manager
    expression: >-
      ['capz-manager', 'any-other-account'].map(account, authorizer.serviceAccount(request.name, account).
        group('infrastructure.cluster.x-k8s.io').resource('azureclusters').subresource('status').
        namespace(request.name).check('patch').allowed()) == [true, false]
  validations:
  - expression: >-
      !params.metadata.?finalizers.orValue([]).exists(f, f.matches('^azure[a-z]+[.]infrastructure[.]cluster[.]x-k8s[.]io/'))
    reason: Forbidden
    messageExpression: >-
      'the manager of capaz runs in this namespace, and would go before AzureClusterIdentity ' + params.metadata.name +
      ', which clusters sign in with; first delete or move those clusters, or give them a credential elsewhere'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capz-namespace-has-identities
spec:
  policyName: capz-namespace-has-identities
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: capz-namespace-has-secrets
spec:
  failurePolicy: Ignore
  paramKind: {apiVersion: v1, kind: Secret}
  matchConstraints:
    resourceRules:
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [namespaces]
      operations: [DELETE]
  matchConditions:
  - name: not-yet-deleted
    expression: "!has(oldObject.metadata.deletionTimestamp)"
  - name: of-a-manager
    expression: >-
      ['capz-manager', 'any-other-account'].map(account, authorizer.serviceAccount(request.name, account).
        group('infrastructure.cluster.x-k8s.io').resource('azureclusters').subresource('status').
        namespace(request.name).check('patch').allowed()) == [true, false]
  validations:
  - expression: >-
      !params.metadata.?finalizers.orValue([]).exists(f,
        f.startsWith('azureclusteridentity.infrastructure.cluster.x-k8s.io/') ||
        f == 'infrastructure.cluster.x-k8s.io/capaz-inline-credential')
    reason: Forbidden
    messageExpression: >-
      'the manager of capaz runs in this namespace, and would go before Secret ' + params.metadata.name +
      ', which clusters sign in with; first delete or move those clusters, or give them a credential elsewhere'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: capz-namespace-has-secrets
spec:
  policyName: capz-namespace-has-secrets
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
  validationActions: [Deny]
