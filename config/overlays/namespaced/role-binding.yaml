apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: capz-base-manager-rolebinding
  namespace: capz-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: capz-base-manager-role
subjects:
- kind: ServiceAccount
  name: capz-manager
  namespace: capz-system
