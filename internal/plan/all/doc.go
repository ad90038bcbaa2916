// Package plan turns a spec and what was seen in Azure into a graph of Azure resources. It is
// pure: it has no client, clock or randomness.
//
// A plan has three steps. It resolves each value from the spec, else the record's pins, else what
// Azure already has, else the default; it checks the result; and it lists the resources.
package plan
