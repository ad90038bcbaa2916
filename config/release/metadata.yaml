# The Cluster API contract of each release series. Add a line for each new minor release.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
- {major: 2, minor: 1, contract: v1beta2}
- {major: 2, minor: 0, contract: v1beta1}
# CAPZ's. clusterctl upgrades only from a series that is listed here, so this goes well past the newest, 1.28.
- {major: 1, minor: 40, contract: v1beta1}
- {major: 1, minor: 39, contract: v1beta1}
- {major: 1, minor: 38, contract: v1beta1}
- {major: 1, minor: 37, contract: v1beta1}
- {major: 1, minor: 36, contract: v1beta1}
- {major: 1, minor: 35, contract: v1beta1}
- {major: 1, minor: 34, contract: v1beta1}
- {major: 1, minor: 33, contract: v1beta1}
- {major: 1, minor: 32, contract: v1beta1}
- {major: 1, minor: 31, contract: v1beta1}
- {major: 1, minor: 30, contract: v1beta1}
- {major: 1, minor: 29, contract: v1beta1}
- {major: 1, minor: 28, contract: v1beta1}
- {major: 1, minor: 27, contract: v1beta1}
- {major: 1, minor: 26, contract: v1beta1}
- {major: 1, minor: 25, contract: v1beta1}
- {major: 1, minor: 24, contract: v1beta1}
- {major: 1, minor: 23, contract: v1beta1}
- {major: 1, minor: 22, contract: v1beta1}
- {major: 1, minor: 21, contract: v1beta1}
- {major: 1, minor: 20, contract: v1beta1}
- {major: 1, minor: 19, contract: v1beta1}
- {major: 1, minor: 18, contract: v1beta1}
- {major: 1, minor: 17, contract: v1beta1}
- {major: 1, minor: 16, contract: v1beta1}
- {major: 1, minor: 15, contract: v1beta1}
- {major: 1, minor: 14, contract: v1beta1}
- {major: 1, minor: 13, contract: v1beta1}
- {major: 1, minor: 12, contract: v1beta1}
- {major: 1, minor: 11, contract: v1beta1}
- {major: 1, minor: 10, contract: v1beta1}
- {major: 1, minor: 9, contract: v1beta1}
- {major: 1, minor: 8, contract: v1beta1}
- {major: 1, minor: 7, contract: v1beta1}
- {major: 1, minor: 6, contract: v1beta1}
- {major: 1, minor: 5, contract: v1beta1}
- {major: 1, minor: 4, contract: v1beta1}
- {major: 1, minor: 3, contract: v1beta1}
- {major: 1, minor: 2, contract: v1beta1}
- {major: 1, minor: 1, contract: v1beta1}
- {major: 1, minor: 0, contract: v1beta1}
