# What a kubeadm cluster needs before its nodes turn Ready. Cluster API's add-on provider for Helm installs both charts
# in each Cluster of this namespace that has the label addons=azure.
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: cloud-provider-azure
  namespace: ${NAMESPACE:=default}
spec:
  clusterSelector:
    matchLabels: {addons: azure}
  repoURL: https://raw.githubusercontent.com/kubernetes-sigs/cloud-provider-azure/master/helm/repo
  chartName: cloud-provider-azure
  # The chart picks the images for the cluster's version of Kubernetes, up to its own.
  version: 1.36.0
  releaseName: cloud-provider-azure
  namespace: kube-system
  valuesTemplate: |
    infra:
      clusterName: "{{ .Cluster.metadata.name }}"
    cloudControllerManager:
      clusterCIDR: "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}"
      # Calico gives pods their addresses and tunnels their traffic, so nodes need neither ranges nor routes.
      allocateNodeCidrs: "false"
      configureCloudRoutes: "false"
---
apiVersion: addons.cluster.x-k8s.io/v1alpha1
kind: HelmChartProxy
metadata:
  name: calico
  namespace: ${NAMESPACE:=default}
spec:
  clusterSelector:
    matchLabels: {addons: azure}
  repoURL: https://docs.tigera.io/calico/charts
  chartName: tigera-operator
  version: v3.31.7
  releaseName: calico
  namespace: tigera-operator
  valuesTemplate: |
    installation:
      calicoNetwork:
        bgp: Disabled
        mtu: 1350
        ipPools:
        - cidr: "{{ index .Cluster.spec.clusterNetwork.pods.cidrBlocks 0 }}"
          # Azure drops IP in IP, which is Calico's default.
          encapsulation: VXLAN
    goldmane: {enabled: false}
    whisker: {enabled: false}
    # The chart's own tolerations would put the operator back on a node that is being drained.
    tolerations:
    - {key: node-role.kubernetes.io/control-plane, operator: Exists}
    - {key: node.kubernetes.io/not-ready, operator: Exists}
