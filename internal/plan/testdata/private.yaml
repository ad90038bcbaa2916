cluster:
  additionalTags: {team: storage}
  bastionSpec: {azureBastion: {sku: Standard, enableTunneling: true, publicIP: {dnsName: way-in.example.com}}}
  networkSpec:
    vnet:
      name: spoke
      resourceGroup: Demo_Net
      cidrBlocks: [10.0.0.0/8, 172.16.0.0/12]
      peerings:
      - remoteVnetName: hub
        resourceGroup: hub-group
        forwardPeeringProperties: {useRemoteGateways: true, allowForwardedTraffic: true}
        reversePeeringProperties: {allowGatewayTransit: true, allowVirtualNetworkAccess: false}
    apiServerLB: {type: Internal, availabilityZones: ["2", "1"], idleTimeoutInMinutes: 15, frontendIPs: [{privateIP: 172.16.0.10}]}
    additionalAPIServerLBPorts: [{name: join, port: 9345}]
    controlPlaneOutboundLB: {name: cp-out}
    nodeOutboundLB: {frontendIPsCount: 2, availabilityZones: ["3"]}
    privateDNSZoneName: demo.internal.example.com
    privateDNSZoneResourceGroup: dns-group
    subnets:
    - name: masters
      role: control-plane
      cidrBlocks: [172.16.0.0/24]
      securityGroup:
        securityRules:
        - {name: office-ssh, priority: 2201, protocol: Tcp, sources: [192.0.2.0/24, 198.51.100.0/24], sourcePorts: "*", destination: "*", destinationPorts: "22"}
        - {name: no-mail, description: No mail, priority: 300, protocol: "*", action: Deny, direction: Outbound, source: "*", sourcePorts: "*", destination: Internet, destinationPorts: "25"}
    - name: workers
      role: node
      natGateway: {zones: ["2"], ip: {name: egress, ipTags: [{type: RoutingPreference, tag: Internet}]}}
      serviceEndpoints: [{service: Microsoft.Storage, locations: [westeurope]}]
      privateEndpoints:
      - name: blobs
        manualApproval: true
        customNetworkInterfaceName: blobs-nic
        privateIPAddresses: [10.1.0.9]
        applicationSecurityGroups: [/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/applicationSecurityGroups/data]
        privateLinkServiceConnections:
        - {privateLinkServiceID: /subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/blobs, groupIDs: [blob], requestMessage: please}
zones: ["1", "2", "3"]
machines:
- {name: demo-cp-0, controlPlane: true, zone: "1", spec: {allocatePublicIP: true}}
