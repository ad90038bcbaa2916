features: {EdgeZone: true}
cluster:
  extendedLocation: {name: losangeles, type: EdgeZone}
  networkSpec: {subnets: [{name: all, role: cluster}]}
machines:
- {name: demo-md-0, deployment: md, spec: {allocatePublicIP: true}}
