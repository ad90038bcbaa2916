package controllers_test

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/gatetest/faultproxy"
	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

var _ = Describe("Deletion", func() {
	var (
		cluster *infrav1.AzureCluster
		machine *infrav1.AzureMachine
	)
	// removeOwners is what deleting the Cluster comes to: the garbage collector takes it from there.
	removeOwners := func() { s.Remove(s.Owner("Machine", "demo-0"), s.Owner("Cluster", "demo")) }
	awaitHold := func() {
		Eventually(finalizersOf(s.Credential)).ShouldNot(BeEmpty())
	}

	Context("of a running cluster", func() {
		BeforeEach(func() {
			cluster, machine = running("")
			awaitHold()
		})

		DescribeTable("ends, leaves nothing and creates nothing, whatever went first",
			func(first func()) {
				first()
				removeOwners()

				s.ExpectGone(machine, cluster)
				Expect(namesOf()).To(BeEmpty())
				Expect(puts()).To(BeEmpty())
			},
			Entry("nothing", func() {}),
			Entry("the resource group, by hand", func() { Expect(azure.Delete(s.Group())).To(Succeed()) }),
			Entry("the resource group, after the Cluster", func() {
				azure.Before(azuresim.Match{Scope: s.Subscription, Method: http.MethodDelete, Times: 1},
					func(azuresim.Request) { _ = azure.Delete(s.Group()) })
			}),
			Entry("the resource group, which is still being deleted", func() {
				finish := fixture.Must(azure.DeleteSlowly(s.Group()))
				removeOwners()
				s.ExpectUnready(cluster, "Deleting", "resource group demo")
				finish()
			}),
			Entry("the VM", func() {
				Expect(azure.DeleteVMOnly(s.ID(azuresim.VirtualMachines, "demo-0"))).To(Succeed())
			}),
			Entry("the bootstrap Secret", func() { s.Remove(s.Bootstrap) }),
			Entry("the identity and its Secret", func() { s.Remove(s.Credential, s.Identity) }),
			Entry("the Cluster and AzureCluster, long before the machine", func() {
				s.Remove(s.Owner("Cluster", "demo"))
				s.ExpectGone(cluster)
			}),
			Entry("the namespace", onServer, func() { s.RemoveNamespace() }),
			Entry("everything, while the manager was down", func() {
				s.WhileStopped(func() {
					s.Remove(s.Credential, s.Identity, s.Bootstrap, s.Owner("Cluster", "demo"), cluster, machine)
				})
			}),
			Entry("the records", func() {
				s.WhileStopped(func() {
					loseRecords(cluster, machine)
					s.Remove(s.Owner("Cluster", "demo"), cluster, machine)
				})
			}),
		)

		It("takes the cloud provider's resources along with the group", func() {
			seed(volume("pvc-1"))
			seedBalancer()
			removeOwners()
			s.ExpectGone(machine, cluster)
			Expect(namesOf()).To(BeEmpty())
		})

		It("creates nothing more once the Cluster is marked, though the objects' turn has not come", func() {
			quota := azure.Refuse(requests(http.MethodPut, azuresim.VirtualMachines), azuresim.QuotaExceeded())
			late := s.Worker("demo-1", "")
			owner := s.Owner("Cluster", "demo")
			s.ExpectUnready(late, "QuotaExceeded")
			s.Patch(owner, "metadata: {finalizers: [example.com/slow]}")
			DeferCleanup(func() { s.DropFinalizers(owner) })

			s.Remove(owner)
			s.ExpectUnready(late, "Deleting", "Cluster demo")
			s.ExpectUnready(cluster, "Deleting", "Cluster demo")
			azure.ForgetRequests(s.Subscription)
			quota.Lift()
			Consistently(puts).Should(BeEmpty())
		})

		It("that was called off does not count as begun for the restored object", func() {
			s.WhileStopped(func() {
				r := fixture.Must(record.Read(fixture.Fresh(s, cluster)))
				r.BeginDelete()
				Expect(record.Write(cluster, r)).To(Succeed())
				Expect(s.Client.Update(ctx, cluster)).To(Succeed())
			})
			Eventually(recordOf(cluster)).Should(HaveField("Deleting()", false))
		})

		It("of a stopped VM ends, though its extension cannot be deleted", func() {
			s.Patch(machine,
				"spec: {vmExtensions: [{name: CustomScript, publisher: Microsoft.Azure.Extensions, version: '2.1'}]}")
			s.ExpectReady(machine)
			Expect(azure.SetPowerState(s.ID(azuresim.VirtualMachines, "demo-0"), azuresim.Deallocated)).To(Succeed())
			s.Remove(machine)
			s.ExpectGone(machine)
			Expect(namesOf(azuresim.VirtualMachines, azuresim.VMExtensions)).To(BeEmpty())
		})

		It("of the AzureCluster alone waits for the machines", func() {
			s.Remove(cluster)
			s.ExpectUnready(cluster, "WaitingForMachines", "Cluster demo")
			Expect(azure.Writes(s.Subscription)).To(BeEmpty())

			s.Remove(machine)
			s.ExpectGone(machine, cluster)
			Expect(namesOf()).To(BeEmpty())
		})

		It("ends though the spec has come to name what the identity may not read", func() {
			azure.Refuse(azuresim.Match{Scope: azuresim.GroupID(s.Subscription, "hub")}, azuresim.MissingRole())
			s.Patch(cluster, "spec: {networkSpec: {vnet: {peerings: [{resourceGroup: hub, remoteVnetName: hub}]}}}")
			Eventually(s.Ready(cluster)).Should(HaveField("Message", ContainSubstring("Give the identity a role")))
			removeOwners()

			s.ExpectGone(machine, cluster)
			Expect(namesOf()).To(BeEmpty())
			Eventually(s.Events).Should(
				ContainElement(And(HavePrefix("LeftInAzure: the identity may not read"), ContainSubstring("hub"))))
		})

		It("is not called failed while it is only slow", func() {
			slow := azure.Hold(requests(http.MethodDelete, azuresim.VirtualMachines))
			s.Remove(machine)
			s.ExpectUnready(machine, "Deleting", "VM demo-0")
			Consistently(s.Ready(machine)).Should(fixture.BeFalseCondition("Deleting"))

			slow.Lift()
			s.ExpectGone(machine)
			Expect(sent(requests(http.MethodDelete, azuresim.VirtualMachines))()).To(HaveLen(1))
		})

		DescribeTable("is called failed, with the cause, while Azure refuses it",
			func(refusal azuresim.Error, remedy string) {
				fault := azure.Refuse(requests(http.MethodDelete, ""), refusal)
				s.Remove(machine)
				s.ExpectUnready(machine, "DeletionFailed", refusal.Code, remedy)

				fault.Lift()
				s.ExpectGone(machine)
				Expect(namesOf(azuresim.VirtualMachines, azuresim.Disks, azuresim.NetworkInterfaces)).To(BeEmpty())
			},
			Entry("for a lock", azuresim.Locked(), "whoever set the management lock"),
			Entry("for a role", azuresim.MissingRole(), "Give the identity a role"),
		)

		It("is called failed while the credential does not work", func() {
			s.Patch(s.Credential, "stringData: {clientSecret: %s}", stack.Planted+"expired")
			s.ExpectUnready(machine, "SignInFailed")
			s.Remove(machine)
			s.ExpectUnready(machine, "DeletionFailed", "AADSTS7000215")
			Expect(machine.Finalizers).To(ConsistOf(infrav1.MachineFinalizer))

			s.Patch(s.Credential, "stringData: {clientSecret: %s}", stack.ClientSecret)
			s.ExpectGone(machine)
		})

		Context("under a deletion policy", func() {
			It("keeps the group and what others put there", func() {
				seed(azuresim.Resource{"id": s.ID(azuresim.Disks, "pvc-1")})
				s.Annotate(cluster, infrav1.DeletionPolicyAnnotation, "keep-group")
				removeOwners()

				s.ExpectGone(machine, cluster)
				Expect(namesOf()).To(ConsistOf("demo", "pvc-1"))
				expectLeft("disk pvc-1")
			})

			It("keeps everything, but still lets a cluster scale down", func() {
				s.Annotate(cluster, infrav1.DeletionPolicyAnnotation, "keep-all")
				before := azure.Snapshot(s.Subscription)
				extra := s.Worker("demo-1", "")
				s.ExpectReady(extra)
				s.Remove(extra)
				s.ExpectGone(extra)

				s.Remove(s.Owner("Cluster", "demo"), cluster)
				s.ExpectGone(cluster)
				s.Remove(machine)

				s.ExpectGone(machine, cluster)
				Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
				expectLeft("VM demo-0")
			})

			It("keeps everything though the cache has yet to show the policy", onServer, func() {
				defer s.Manager.Proxy.Hold(faultproxy.Resource("azureclusters", "watch"))()
				s.Annotate(cluster, infrav1.DeletionPolicyAnnotation, "keep-all")
				removeOwners()

				s.ExpectGone(machine)
				Expect(azure.Writes(s.Subscription)).To(BeEmpty())
			})

			It("deletes nothing if the policy is misspelt", func() {
				s.Annotate(machine, infrav1.DeletionPolicyAnnotation, "keep")
				s.Remove(machine)
				s.ExpectUnready(machine, "InvalidSpec", infrav1.DeletionPolicyAnnotation, "keep-all")
				Expect(azure.Writes(s.Subscription)).To(BeEmpty())

				s.Annotate(machine, infrav1.DeletionPolicyAnnotation, "delete")
				s.ExpectGone(machine)
				Expect(namesOf(azuresim.VirtualMachines)).To(BeEmpty())
			})
		})
	})

	Context("of a machine that never came up", func() {
		var before azuresim.Snapshot
		BeforeEach(func() {
			s.ExpectReady(s.Cluster(""))
			before = azure.Snapshot(s.Subscription)
		})
		expectCleanDeletion := func() {
			GinkgoHelper()
			s.Remove(machine)
			s.ExpectGone(machine)
			Expect(azure.Snapshot(s.Subscription).Diff(before)).To(BeEmpty())
		}

		It("ends after a failed creation", func() {
			azure.FailOperations(requests(http.MethodPut, azuresim.VirtualMachines),
				azuresim.OverconstrainedAllocation())
			machine = s.ControlPlane("demo-0", "{spotVMOptions: {}, dataDisks: [{nameSuffix: etcd, diskSizeGB: 16}]}")
			s.ExpectUnready(machine, "NoCapacity", "OverconstrainedZonalAllocationRequest")
			Expect(machine.Status.Ready).To(BeFalse())
			expectCleanDeletion()
		})

		It("ends during the creation", func() {
			azure.Hold(requests(http.MethodPut, azuresim.VirtualMachines))
			machine = s.Worker("demo-0", "allocatePublicIP: true")
			s.ExpectUnready(machine, "Creating", "VM demo-0")
			expectCleanDeletion()
		})

		It("ends after a refused creation", func() {
			azure.Refuse(requests(http.MethodPut, azuresim.VirtualMachines), azuresim.QuotaExceeded())
			machine = s.Worker("demo-0", "")
			s.ExpectUnready(machine, "QuotaExceeded")
			expectCleanDeletion()
		})
	})

	Context("of an externally managed cluster that goes before its members", func() {
		var pool *infrav1.AzureMachinePool
		keepAll := func() { s.Annotate(cluster, infrav1.DeletionPolicyAnnotation, "keep-all") }
		expectKept := func() {
			GinkgoHelper()
			s.Remove(machine, pool)
			s.ExpectGone(machine, pool)
			Expect(namesOf(azuresim.VirtualMachines, azuresim.ScaleSets)).To(ConsistOf("demo-0", "workers"))
		}
		awaitRecords := func() {
			GinkgoHelper()
			Eventually(recordOf(machine)).Should(HaveField("KeptWithCluster()", true))
			Eventually(recordOf(pool)).Should(HaveField("KeptWithCluster()", true))
		}

		BeforeEach(func() {
			theirNetwork("demo", "theirs", "10.9")
			cluster = s.AzureCluster(s.OwningCluster(), "metadata: {annotations: {cluster.x-k8s.io/managed-by: ''}}",
				"spec: {resourceGroup: demo, networkSpec: {vnet: {name: theirs}, subnets: [{name: nodes, "+
					"role: node}]}}")
			s.PatchStatus(cluster, "{ready: true}")
			machine = s.Worker("demo-0", "subnetName: nodes")
			pool = s.Pool("workers", 1, "template: {subnetName: nodes}").AzureMachinePool
			s.ExpectReady(machine, pool)
		})

		It("keeps them by a policy that was set while Azure was out of reach", func() {
			outage := azure.Refuse(azuresim.Match{Scope: s.Group()}, azuresim.MissingRole())
			keepAll()
			awaitRecords()
			s.Remove(cluster)
			s.ExpectUnready(machine, infrav1.WaitingForClusterInfrastructureReason)
			s.ExpectUnready(pool, infrav1.WaitingForClusterInfrastructureReason)
			outage.Lift()
			expectKept()
		})

		It("keeps them though the cache has yet to show that it has gone", onServer, func() {
			keepAll()
			awaitRecords()
			defer s.Manager.Proxy.Hold(faultproxy.Resource("azureclusters", "watch"))()
			s.Remove(cluster)
			expectKept()
		})
	})

	It("needs no credential if nothing was ever built", func() {
		s.Patch(s.Credential, "stringData: {clientSecret: %s}", stack.Planted+"wrong")
		cluster = s.Cluster("")
		s.ExpectUnready(cluster, "SignInFailed")
		s.Remove(cluster)
		s.ExpectGone(cluster)
	})
})
