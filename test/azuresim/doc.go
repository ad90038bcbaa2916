// Package azuresim simulates Azure Resource Manager and Entra for tests. It is strict (references must exist, what is
// in use cannot be deleted, PUT replaces) and awkward (it finishes late, adds defaults and changes case), and it
// shares no code with the provider. docs/simulator.md says what is modelled and what is a guess.
//
// In process there are no sockets, and requests use Azure's real host names:
//
//	azure := azuresim.New(azuresim.Options{Clock: fakeClock, OperationDuration: 3 * time.Second})
//	options := azcore.ClientOptions{Transport: azure.Client()}
//	credential := azure.Credential(azuresim.ClientID) // or azidentity, with the same transport, after SetPrincipal
//
// For a child process it is the HTTPS proxy:
//
//	azure.SetPrincipal(azuresim.Principal{ClientID: azuresim.ClientID, Secrets: []string{"secret"}})
//	err := azure.Start()
//	defer azure.Close()
//	cmd.Env = append(os.Environ(), azure.Env()...)
//
// Every subscription ID exists, so specs that share a simulator keep apart by subscription or by group. A scope is a
// subscription ID, or the ID of a group or resource with all that is under it; "" is everything. Case never matters.
//
// A test acts as someone else, at once and outside the request log:
//
//	group := azuresim.GroupID(subscription, "demo")
//	nsg := azuresim.SecurityGroups.ID(group, "nodes")
//	err = azure.Seed(azuresim.Resource{"id": nsg})
//	before := azure.Snapshot(group)
//	err = azure.Update(nsg, func(r azuresim.Resource) { r.Append("properties.securityRules", rule) })
//	azure.Get(nsg).At("properties.securityRules.allow_ssh.properties.priority") // 2200.0
//
// It injects faults, which last until they are lifted or have struck Times times:
//
//	vms := azuresim.Match{Scope: group, Type: azuresim.VirtualMachines, Method: http.MethodPut}
//	quota := azure.Refuse(vms, azuresim.QuotaExceeded())
//	quota.Lift()
//	azure.FailOperations(vms, azuresim.AllocationFailed())
//	azure.After(azuresim.Match{Scope: group, Writes: true, Skip: 4, Times: 1}, func(azuresim.Request) { crash() })
//
// Scale sets make their instances, and managed clusters their node resource group, also when they are seeded:
//
//	azure.FailNewInstances(azuresim.Match{ID: scaleSet, Times: 1}, azuresim.ExtensionFailed())
//	err = azure.SetCapacity(scaleSet, 5) // as an autoscaler
//	azure.Instances(scaleSet)[4].CustomData
//	err = azure.AutoUpgrade(cluster, "1.34.2")
//	azure.Instances(azure.ScaleSetOf(agentPool))
//
// And it reads what happened:
//
//	Expect(azure.Writes(group)).To(BeEmpty())
//	Expect(azure.Created(vm)).To(Equal(1))
//	Expect(azure.Snapshot(group).Diff(before)).To(BeEmpty())
//
// All methods are safe for concurrent use.
package azuresim
