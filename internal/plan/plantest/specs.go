package plantest

import (
	"fmt"
	"strings"
)

const (
	// SomeID is a valid ID of a resource that no plan lists.
	SomeID = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Storage/storageAccounts/a"
	// Connection is what a private endpoint needs beside its name.
	Connection = "privateLinkServiceConnections: [{privateLinkServiceID: " + SomeID + "}]"
)

// InNetwork is the spec of a cluster with these fields in its networkSpec.
func InNetwork(fields string) string { return "networkSpec: {" + fields + "}" }

// Subnets is the spec of a cluster with these subnets.
func Subnets(list string) string { return InNetwork("subnets: [" + list + "]") }

// Role is the spec of a machine with a system-assigned identity, and these fields in its role.
func Role(fields string) string {
	return "identity: SystemAssigned, systemAssignedIdentityRole: {" + fields + "}"
}

// Repeated lists count copies of a format, each with its number.
func Repeated(count int, format string) string {
	var items []string
	for i := range count {
		items = append(items, fmt.Sprintf(format, i))
	}
	return strings.Join(items, ",")
}

// Long is a text of n characters.
func Long(n int) string { return strings.Repeat("x", n) }
