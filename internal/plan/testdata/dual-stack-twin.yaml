features: {APIServerILB: true}
port: 8443
cluster:
  controlPlaneEndpoint: {port: 443}
  networkSpec:
    vnet: {cidrBlocks: [10.0.0.0/8, "fd00::/48"]}
    subnets:
    - {role: control-plane}
    - {name: nodes, role: node, cidrBlocks: [10.1.0.0/16, "fd00:0:0:1::/64"]}
machines:
- {name: demo-cp-0, controlPlane: true}
- {name: demo-md-0, deployment: md, spec: {enableIPForwarding: true}}
