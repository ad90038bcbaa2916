// Package env runs a real kube-apiserver and etcd on loopback for tests and
// for the demo, and installs CRDs, users and objects in it.
//
//	server, err := env.Start(ctx)
//	defer server.Stop()
//	crds, err := env.OwnCRDs()
//	err = server.InstallCRDs(ctx, crds.Only("AzureCluster"))
//
// It knows nothing of Azure or of the manager. The packages beside it add the rest of a management cluster, and
// package stack puts them together. `make test-quick` leaves out every suite that links this package.
package env
