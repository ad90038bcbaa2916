package v1beta1

//go:generate go run ../../hack/apidocs ../../config/crd/bases ../../docs/api.md
