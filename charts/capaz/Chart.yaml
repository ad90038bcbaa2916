apiVersion: v2
name: capaz
description: A Cluster API infrastructure provider for Azure, which serves CAPZ's API from one small process
type: application
home: https://github.com/capaz-project/capaz
keywords: [cluster-api, azure]
kubeVersion: ">=1.31.0-0"
# hack/chart.sh sets the two versions and the image of a release.
version: 2.0.0-dev
appVersion: v2.0.0-dev
annotations:
  # The image is not in values.yaml, where `helm upgrade --reuse-values` would keep that of the old release.
  image: localhost/capaz:v2.0.0-dev
