// Package plan has what all plans share. A plan turns a spec, and what was seen in Azure, into a graph of Azure
// resources. It is pure: it has no client, clock or randomness.
//
// A plan fills in a [Draft] in three steps. It resolves each value from the spec, else from the record, else from what
// Azure already has, else from the default. It checks the result. Then it lists the resources.
//
// The plans are in the packages below:
//
//	cluster      AzureCluster
//	machine      AzureMachine
//	scaleset     AzureMachinePool
//	aks/managed  AzureManagedControlPlane and AzureManagedMachinePool
//	aso          the manifests of the AzureASOManaged* kinds
//	azurejson    the cloud provider's configuration
//
// Packages vnet, vm, rolescope and aks have what several of them share. The files named capz.go serve only to hand
// objects back to CAPZ, or to take them over from it.
package plan
