# A kubeadm cluster whose API server has no public address, peered with the management cluster's network.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../default
patches:
- target:
    kind: AzureCluster
  patch: |-
    - op: add
      path: /spec/networkSpec
      value:
        privateDNSZoneName: ${CLUSTER_NAME}.internal
        vnet:
          cidrBlocks:
          - ${AZURE_NETWORK_PREFIX:=10.128}.0.0/16
          peerings:
          - remoteVnetName: ${AZURE_MANAGEMENT_VNET_NAME}
            resourceGroup: ${AZURE_MANAGEMENT_RESOURCE_GROUP}
        subnets:
        - name: control-plane
          role: control-plane
          cidrBlocks:
          - ${AZURE_NETWORK_PREFIX:=10.128}.0.0/24
        - name: nodes
          role: node
          cidrBlocks:
          - ${AZURE_NETWORK_PREFIX:=10.128}.128.0/17
        apiServerLB:
          type: Internal
          frontendIPs:
          - name: api-server
            privateIP: ${AZURE_NETWORK_PREFIX:=10.128}.0.100
        controlPlaneOutboundLB:
          frontendIPsCount: 1
# A VM cannot reach itself through an internal load balancer, so each control plane node resolves the API server's name
# to its own: the first node from the start, and the others once they have joined.
- target:
    kind: KubeadmControlPlane
  patch: |-
    - op: add
      path: /spec/kubeadmConfigSpec/preKubeadmCommands
      value:
      - test ! -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 apiserver.${CLUSTER_NAME}.internal >>/etc/hosts
    - op: add
      path: /spec/kubeadmConfigSpec/postKubeadmCommands
      value:
      - test -e /run/kubeadm/kubeadm.yaml || echo 127.0.0.1 apiserver.${CLUSTER_NAME}.internal >>/etc/hosts
