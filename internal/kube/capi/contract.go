package capi

// Contract is a version of the rules by which Cluster API reads a provider's objects.
type Contract string

// The contracts. Cluster API has V1Beta2 from 1.11 on, and plans to drop V1Beta1 in 1.16.
const (
	V1Beta1 Contract = "v1beta1"
	V1Beta2 Contract = "v1beta2"
)

// Contracts are in the order in which Cluster API prefers them.
var Contracts = []Contract{V1Beta2, V1Beta1}

// Label is the label with which a CRD declares the contract. Its value lists the API versions that follow it.
func (c Contract) Label() string { return Group + "/" + string(c) }

// DeclaredIn reports whether a CRD's labels declare the contract. As for Cluster API, an empty label declares nothing.
func (c Contract) DeclaredIn(labels map[string]string) bool { return labels[c.Label()] != "" }

// ContractOf is the contract by which Cluster API reads a kind whose CRD has these labels.
func ContractOf(labels map[string]string) Contract {
	if V1Beta2.DeclaredIn(labels) {
		return V1Beta2
	}
	return V1Beta1
}
