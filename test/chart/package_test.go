package chart_test

import (
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/installation"
	"github.com/capaz-project/capaz/v2/internal/cli/migrate/takeover"
	"github.com/capaz-project/capaz/v2/test/harness/repo"
)

var _ = Describe("The packaged chart", Ordered, func() {
	const repository = "example.com:5000/team/provider"
	var (
		digest      = "@sha256:" + strings.Repeat("a", 64)
		otherDigest = "@sha256:" + strings.Repeat("b", 64)
		image       = repository + ":stable" + digest
		archive     string
	)
	BeforeAll(func() { archive = release("2.1.0-rc.1", image) })

	It("has all that the folder gives", func() {
		const everything = "--set=replicas=2,monitoring.enabled=true,image.repository=capaz,image.tag=latest"
		for _, scope := range []string{"--set=namespaced=false", "--set=namespaced=true,monitoring.enabled=false"} {
			Expect(template(archive, everything, scope)).To(Equal(must(template(chart, everything, scope))))
		}
	})

	It("is the same each time", func() {
		Expect(os.ReadFile(release("2.1.0-rc.1", image))).To(Equal(must(os.ReadFile(archive))))
	})

	DescribeTable("has the image", func(text, want string) {
		manager := managerIn(render(archive, withoutCRDs, values(text)))
		Expect(manager.Container().Image).To(Equal(want))
		Expect(manager.Product()).To(Equal(installation.Capaz))
	},
		Entry("of the release", "", image),
		Entry("in a mirror", "image: {repository: example.org/mirror}", "example.org/mirror:stable"+digest),
		Entry("of a tag, without the release's digest", "image: {tag: '1.10'}", repository+":1.10"),
		Entry("of a digest", "image: {digest: '"+otherDigest[1:]+"'}", repository+otherDigest),
	)

	It("gives a manifest that a takeover accepts", func() {
		manifest := strings.NewReader(must(template(archive)))
		Expect(takeover.ReadManifest("-", manifest, func(string) string { return "" })).NotTo(BeNil())
	})

	It("is not made with half an image's name", func() {
		Expect(run(repo.Path("hack", "chart.sh"), "v2.1.0", "capaz", GinkgoT().TempDir())).Error().
			To(MatchError(ContainSubstring("must be a whole name")))
	})
})
