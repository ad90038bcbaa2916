package adoption_test

import (
	"flag"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
	"github.com/capaz-project/capaz/v2/test/harness/recording"
)

const releases = "testdata/releases"

var newRelease = flag.String("new-release", "",
	"Keep the clusters that this code builds in "+releases+", as those of a release such as v2.1.0")

var _ = Describe("The clusters that each release built", Ordered, func() {
	var fixtures []*fixture.Fixture

	BeforeAll(func() {
		suite.AwaitDeletions()
		install(fixture.OwnCRDs(), true)
		files := fixture.Must(filepath.Glob(releases + "/*/*.json"))
		Expect(files).NotTo(BeEmpty())
		suite.WhileStopped(func() {
			for _, file := range files {
				c := recording.Read(file)
				for _, object := range c.After {
					if strings.HasPrefix(object.GetKind(), "Azure") {
						// This shows when this release has reconciled it.
						fieldsOf(object).Set("status.observedGeneration", -1)
					}
				}
				Expect(c.Load(ctx, suite.Stack)).To(Succeed(), file)
				s := suite.In(c.Namespace, c.Subscription, c.Name)
				DeferCleanup(s.RemoveNamespace)
				playPools(s, c)
				fixtures = append(fixtures, s)
			}
		})
	})

	It("are ready, with no write to Azure", func() { expectReadyAsFound(fixtures...) })

	It("get the names that other programs read, and the status of the v1beta2 contract", func() {
		var clusters []infrav1.AzureCluster
		for _, s := range fixtures {
			var list infrav1.AzureClusterList
			Expect(s.Client.List(ctx, &list, client.InNamespace(s.Namespace))).To(Succeed())
			clusters = append(clusters, list.Items...)
		}
		Expect(clusters).To(HaveEach(And(
			HaveField("Spec.ResourceGroup", "demo"),
			HaveField("Spec.NetworkSpec.Subnets", ContainElement(And(
				HaveField("Name", "demo-controlplane-subnet"),
				HaveField("SecurityGroup.Name", "demo-controlplane-nsg")))),
			HaveField("Spec.NetworkSpec.APIServerLB.FrontendIPs", HaveLen(1)),
			HaveField("Status.Initialization.Provisioned", true),
			HaveField("Status.FailureDomains.Shape", infrav1.FailureDomainsList))))

		var bastionRanges []string
		for _, c := range clusters {
			if bastion := c.Spec.BastionSpec.AzureBastion; bastion != nil {
				bastionRanges = append(bastionRanges, bastion.Subnet.CIDRBlocks...)
			}
		}
		Expect(bastionRanges).To(ContainElement("10.255.255.224/27"), "v2.0.0's bastion keeps its subnet")
	})

	It("are ready too when their status is lost, as in a move or a restore", func() {
		suite.WhileStopped(func() {
			for _, s := range fixtures {
				for _, object := range azureObjects(s) {
					s.PatchStatus(object, "null")
				}
			}
		})
		expectReadyAsFound(fixtures...)
	})
})

var _ = Describe("A new release", func() {
	if *newRelease == "" {
		return
	}
	It("has its clusters kept", func() {
		Expect(*newRelease).To(MatchRegexp(`^v\d+\.\d+\.\d+$`), "name a release, such as v2.1.0")
		folder := filepath.Join(releases, *newRelease)
		Expect(folder).NotTo(BeAnExistingFile(), "what a release left is never rewritten")
		suite.AwaitDeletions()
		install(fixture.OwnCRDs(), true)

		fixtures := build()
		Expect(os.MkdirAll(folder, 0o755)).To(Succeed())
		for name, s := range fixtures {
			recording.Case{Name: s.Name, Namespace: s.Namespace, Subscription: s.Subscription}.Capture(ctx,
				suite.Stack).Write(filepath.Join(folder, name+".json"))
		}
	})
})
