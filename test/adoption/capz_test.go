package adoption_test

import (
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
	"github.com/capaz-project/capaz/v2/test/harness/stack"
)

const (
	narrowed  = "narrowed"
	sshSource = "properties.securityRules.allow_ssh.properties.sourceAddressPrefix"
	office    = "198.51.100.0/24"
)

// capzCluster is a recorded cluster of CAPZ's, in a fixture of its own.
type capzCluster struct {
	*fixture.Fixture
	recorded recording.Case
}

func loadCase(name string) capzCluster {
	GinkgoHelper()
	s := suite.NewFixture()
	c := recording.Of(name).In(s.Namespace, s.Subscription)
	s.Name = c.Name
	Expect(c.Load(ctx, suite.Stack)).To(Succeed())
	playPools(s, c)
	return capzCluster{s, c}
}

// caseNames leaves to a full run the cases that add least to the others.
func caseNames() []string {
	if fixture.IsFullRun() {
		return recording.All
	}
	return slices.DeleteFunc(slices.Clone(recording.All), func(name string) bool {
		return slices.Contains([]string{"standard", "minimal", "dual-stack"}, name)
	})
}

func playPools(s *fixture.Fixture, c recording.Case) {
	GinkgoHelper()
	for _, pool := range c.Stored(infrav1.AzureMachinePoolKind) {
		s.PlayPool(pool.GetName(), fixture.Fresh(s, s.Owner("MachinePool", pool.GetName())))
	}
}

// manifests are what a user keeps in Git. Where there is no record of that, it is the stored specs.
func (c capzCluster) manifests() (manifests env.Objects) {
	given := c.recorded.Given
	if given == nil {
		given = c.recorded.After
	}
	for _, object := range given {
		if strings.HasPrefix(object.GetKind(), "Azure") {
			manifest := c.Object(object.GetAPIVersion(), object.GetKind(), object.GetName(), nil)
			manifest.Object["spec"] = object.DeepCopy().Object["spec"]
			manifests = append(manifests, manifest)
		}
	}
	return manifests
}

// owners has the fields of each field manager of each object.
func (c capzCluster) owners() map[string]string {
	owners := map[string]string{}
	for _, manifest := range c.manifests() {
		for _, entry := range fixture.Fresh(c.Fixture, manifest).GetManagedFields() {
			owners[stack.Name(manifest)+" "+entry.Manager+" "+entry.Subresource] = entry.FieldsV1.GetRawString()
		}
	}
	return owners
}

var _ = Describe("Clusters that CAPZ built", Ordered, ContinueOnFailure, func() {
	cases := map[string]capzCluster{}
	var fixtures []*fixture.Fixture
	securityGroup := func() string { return cases[narrowed].ID(azuresim.SecurityGroups, "standard-controlplane-nsg") }
	expectUndisturbed := func() {
		GinkgoHelper()
		expectReadyAsFound(fixtures...)
		Expect(suite.Azure.Get(securityGroup()).At(sshSource)).To(Equal(office))
	}

	BeforeAll(func() {
		crds := fixture.CAPZCRDs()
		suite.AwaitDeletions()
		install(crds, false)
		suite.WhileStopped(func() {
			for _, name := range caseNames() {
				cases[name] = loadCase(name)
			}
			cases[narrowed] = loadCase("standard")
			Expect(suite.Azure.Update(securityGroup(), func(r azuresim.Resource) { r.Set(sshSource, office) })).
				To(Succeed())
		})
		for _, c := range cases {
			fixtures = append(fixtures, c.Fixture)
		}
	})

	It("are ready under CAPZ's CRDs, with no write to Azure", expectUndisturbed)

	It("keep their specs, and the Secrets that nodes read", func() {
		for name, c := range cases {
			for _, theirs := range c.recorded.After {
				ours := fieldsOf(fixture.Fresh(c.Fixture, theirs.DeepCopy()))
				if strings.HasSuffix(theirs.GetName(), "-azure-json") {
					Expect(ours.At("data")).To(Equal(fieldsOf(theirs).At("data")), stack.Name(theirs))
				}
				spec, _ := fieldsOf(theirs).At("spec").(map[string]any)
				for field, value := range spec {
					Expect(ours.At("spec."+field)).
						To(BeComparableTo(value), "spec.%s of %s in %s", field, stack.Name(theirs), name)
				}
			}
		}
		pool := cases["pool"]
		Expect(fixture.Fresh(pool.Fixture, &infrav1.AzureMachinePool{ObjectMeta: pool.Named("pool-mp-0")})).
			To(And(HaveField("Spec.ProviderIDList", HaveLen(2)),
				HaveField("Status.Replicas", HaveValue(BeEquivalentTo(2)))))
		Expect(pool.Objects(ctx, pool.Namespace, infrav1.AzureMachinePoolMachineKind)).
			To(And(HaveLen(2),
				HaveEach(WithTransform(fieldsOf,
					HaveKeyWithValue("status", HaveKeyWithValue("latestModelApplied", true))))))
	})

	It("differ from their specs only where someone changed Azure", func() {
		var notes []string
		for _, c := range cases {
			for _, object := range azureObjects(c.Fixture) {
				for _, condition := range fieldsOf(object).Items("status.conditions") {
					if condition["type"] == infrav1.SpecAppliedCondition && condition["status"] != "True" {
						notes = append(notes, stack.Name(object)+": "+condition.Text("message"))
					}
				}
			}
		}
		Expect(notes).To(ConsistOf(
			And(HavePrefix("AzureCluster/standard: "), ContainSubstring("allow_ssh")),
			And(HavePrefix("AzureMachine/machine-options-windows"), ContainSubstring("has no effect on Windows")),
			And(HavePrefix("AzureMachine/machine-options-"),
				ContainSubstring("spec.systemAssignedIdentityRole is not granted")),
		))
	})

	It("keep each field's owner when our CRDs replace CAPZ's, and take server-side apply", Label("full"), func() {
		suite.StopControllers()
		defer suite.StartControllers()
		before := map[string]map[string]string{}
		for name, c := range cases {
			Expect(c.Apply(ctx, c.manifests()...)).To(Succeed())
			before[name] = c.owners()
			c.Azure.ForgetRequests(c.Subscription)
		}
		install(fixture.OwnCRDs(), true)
		Expect(suite.InstallCapaz(ctx)).To(Succeed())

		for name, c := range cases {
			for _, manifest := range c.manifests() {
				Expect(applyWithoutForce(manifest, "kubectl")).To(Succeed())
				// A write is what makes the API server drop managed fields that no longer fit the schema.
				c.Annotate(manifest, "example.com/touched", "yes")
				c.Annotate(manifest, "example.com/touched", nil)
			}
			Expect(c.owners()).To(BeComparableTo(before[name]), name)
		}
		cluster := slices.DeleteFunc(cases["standard"].manifests(), func(o *unstructured.Unstructured) bool {
			return o.GetKind() != infrav1.AzureClusterKind
		})[0]
		fieldsOf(cluster).Set("spec.identityRef.name", "another")
		Expect(applyWithoutForce(cluster, "someone-else")).To(MatchError(apierrors.IsConflict, "IsConflict"))
	})

	It("are ready under our CRDs, with no write to Azure", Label("full"), expectUndisturbed)

	It("lose with a control plane machine the SSH rule that CAPZ never attached to it", func() {
		c := cases["private"]
		rule := azuresim.InboundNATRules.ID(c.ID(azuresim.LoadBalancers, "internal-lb"), "private-cp-0")
		machine := &infrav1.AzureMachine{ObjectMeta: c.Named("private-cp-0")}
		Expect(c.Azure.Exists(rule)).To(BeTrue())

		c.Remove(machine)
		c.ExpectGone(machine)
		Expect(c.Azure.Exists(rule)).To(BeFalse())
	})

	It("leave in Azure, once deleted, only what was there before them", func() {
		for _, c := range cases {
			c.Remove(c.Owner("Cluster", c.Name))
			for _, kind := range []string{"Machine", "MachinePool"} {
				Expect(c.Delete(ctx, c.recorded.Stored(kind)...)).To(Succeed())
			}
		}
		for name, c := range cases {
			Eventually(azureObjects).WithArguments(c.Fixture).WithPolling(fixture.Pace.Soon()).Should(BeEmpty(), name)
			theirs := azuresim.New(azuresim.Options{})
			Expect(theirs.Seed(c.recorded.AzureBefore...)).To(Succeed())
			Expect(c.Azure.Tree(c.Subscription)).To(Equal(theirs.Tree(c.Subscription)), name)
		}
	})
})

// applyWithoutForce is server-side apply that takes no field from another owner.
func applyWithoutForce(manifest *unstructured.Unstructured, owner string) error {
	return suite.Client.Apply(ctx, client.ApplyConfigurationFromUnstructured(manifest.DeepCopy()),
		client.FieldOwner(owner))
}
