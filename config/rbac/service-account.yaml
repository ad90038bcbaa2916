# Federated credentials in Microsoft Entra trust this account by namespace and name.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capz-manager
  namespace: capz-system
