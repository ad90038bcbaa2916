cluster: {}
zones: ["1", "2", "3"]
machines:
- {name: demo-cp-0, controlPlane: true, zone: "1", spec: {dataDisks: [{nameSuffix: etcd, diskSizeGB: 64}]}}
- {name: demo-md-0, zone: "2"}
