package main

import (
	"crypto/x509"
	"debug/elf"
	"encoding/pem"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const example = "example.com/team/capaz:v2.1.0"

var _ = Describe("An image", func() {
	var archive, amd64, arm64 string
	BeforeEach(func() {
		archive, amd64, arm64 = temporary("new/image.tar"), static(elf.EM_X86_64), static(elf.EM_AARCH64)
	})
	build := func(ctx SpecContext, name string, flags ...string) (string, error) {
		return command(ctx, slices.Concat([]string{"build", "-name", name, "-output", archive}, flags,
			[]string{"linux/amd64=" + amd64, "linux/arm64=" + arm64})...)
	}

	It("holds only each platform's program and the roots, and does not run as root", func(ctx SpecContext) {
		printed := must(build(ctx, example, "-time", "86400", "-label", "a=b=c"))
		image := must(readArchive(archive, GinkgoT().TempDir()))
		Expect(validate.Index(image.index)).To(Succeed())
		Expect(printed).To(Equal(example + "@" + must(image.index.Digest()).String()))

		labels := map[string]string{"a": "b=c", "org.opencontainers.image.created": "1970-01-02T00:00:00Z"}
		Expect(must(image.index.IndexManifest()).Annotations).To(Equal(labels))
		images := platforms(image.index)
		Expect(images).To(HaveLen(2))
		for platform, program := range map[string]string{"linux/amd64": amd64, "linux/arm64": arm64} {
			config := must(images[platform].ConfigFile())
			Expect(config.Platform().String()).To(Equal(platform))
			Expect(config.Config).To(And(
				HaveField("Entrypoint", ConsistOf("/manager")), HaveField("User", "65532:65532"),
				HaveField("Labels", labels)))

			files := contents(images[platform])
			Expect(slices.Collect(maps.Keys(files))).To(ConsistOf(
				"drwxr-xr-x etc", "drwxr-xr-x etc/ssl", "drwxr-xr-x etc/ssl/certs",
				"-rw-r--r-- etc/ssl/certs/ca-certificates.crt", "-rwxr-xr-x manager"))
			Expect(files).To(HaveKeyWithValue("-rwxr-xr-x manager", must(os.ReadFile(program))))
		}
	})

	It("trusts the roots of Azure's certificates, and none that has a constraint", func(ctx SpecContext) {
		must(build(ctx, example))
		image := platforms(must(readArchive(archive, GinkgoT().TempDir())).index)["linux/amd64"]
		trusted := map[string]bool{}
		rest := contents(image)["-rw-r--r-- etc/ssl/certs/ca-certificates.crt"]
		for len(rest) > 0 {
			var block *pem.Block
			block, rest = pem.Decode(rest)
			trusted[must(x509.ParseCertificate(block.Bytes)).Subject.String()] = true
		}
		for _, root := range []string{
			"DigiCert Global Root G2", "DigiCert Global Root G3",
			"Microsoft RSA Root Certificate Authority 2017", "Microsoft ECC Root Certificate Authority 2017",
		} {
			Expect(trusted).To(HaveKey(HavePrefix("CN=" + root + ",")))
		}
		for root := range bundle.Roots() {
			if root.Constraint != nil {
				Expect(trusted).NotTo(HaveKey(must(x509.ParseCertificate(root.Certificate)).Subject.String()))
			}
		}
	})

	It("is the same from other files with the same content, given in another order", func(ctx SpecContext) {
		first, again := must(build(ctx, example)), temporary("again.tar")
		Expect(command(ctx, "build", "-name", example, "-output", again,
			"linux/arm64="+static(elf.EM_AARCH64), "linux/amd64="+static(elf.EM_X86_64))).To(Equal(first))
		Expect(os.ReadFile(again)).To(Equal(must(os.ReadFile(archive))))
	})

	It("can be read in Docker's older format too, which has the first platform", func(ctx SpecContext) {
		must(build(ctx, example))
		image := must(tarball.ImageFromPath(archive, new(must(name.NewTag(example)))))
		Expect(contents(image)).To(HaveKeyWithValue("-rwxr-xr-x manager", must(os.ReadFile(amd64))))
	})

	DescribeTable("has the name that a kubelet asks for", func(ctx SpecContext, given, whole string) {
		must(build(ctx, given))
		Expect(must(readArchive(archive, GinkgoT().TempDir())).name.String()).To(Equal(whole))
	},
		Entry(nil, "localhost/capaz:dev", "localhost/capaz:dev"),
		Entry(nil, "capaz:dev", "docker.io/library/capaz:dev"),
		Entry(nil, "example.com:5000/capaz", "example.com:5000/capaz:latest"),
	)

	DescribeTable("is refused, and the last one stays", func(ctx SpecContext, args, message string) {
		must(build(ctx, example))
		last := must(os.ReadFile(archive))
		files := map[string]string{"amd64": amd64, "dynamic": executable(elf.EM_X86_64, elf.PT_INTERP)}
		args = os.Expand(args, func(file string) string { return files[file] })

		Expect(command(ctx, append([]string{"build", "-output", archive}, strings.Fields(args)...)...)).
			Error().To(MatchError(ContainSubstring(message)))
		Expect(os.ReadFile(archive)).To(Equal(last))
	},
		Entry("without a name", "linux/amd64=$amd64", `"" is not the name of an image`),
		Entry("with a placeholder", "-name <registry>/capaz linux/amd64=$amd64", "give one such as example.com"),
		Entry("with a digest", "-name capaz@sha256:"+strings.Repeat("0", 64)+" linux/amd64=$amd64", "has a digest"),
		Entry("with a label that has no value", "-name capaz -label a linux/amd64=$amd64", "must be KEY=VALUE"),
		Entry("without a program", "-name capaz", "usage:"),
		Entry("without a platform", "-name capaz $amd64", "must be PLATFORM=PROGRAM"),
		Entry("for macOS", "-name capaz darwin/amd64=$amd64", "linux/amd64, linux/arm64"),
		Entry("with a platform twice", "-name capaz linux/amd64=$amd64 linux/amd64=$amd64", "given twice"),
		Entry("with a missing program", "-name capaz linux/amd64=missing", "no such file"),
		Entry("with another file", "-name capaz linux/amd64=go.mod", "not a program for linux/amd64"),
		Entry("with another platform's program", "-name capaz linux/arm64=$amd64", "not a program for linux/arm64"),
		Entry("with a dynamic program", "-name capaz linux/amd64=$dynamic", "CGO_ENABLED=0"),
	)

	Describe("that is pushed", func() {
		var host string
		BeforeEach(func() {
			host = startRegistry()
			logIn(host, account.Password)
		})

		It("has every platform in the registry, and the digest that was printed", func(ctx SpecContext) {
			tag := host + "/team/capaz:v2.1.0"
			built := must(build(ctx, tag))
			Expect(command(ctx, "push", archive)).To(Equal(built))

			index := must(pull(tag))
			Expect(validate.Index(index)).To(Succeed())
			Expect(built).To(HaveSuffix("@" + must(index.Digest()).String()))
			Expect(platforms(index)).To(And(HaveKey("linux/amd64"), HaveKey("linux/arm64")))
		})

		It("says to log in if the password is refused, and does not show it", func(ctx SpecContext) {
			logIn(host, "mistyped")
			must(build(ctx, host+"/capaz:v2.1.0"))
			Expect(command(ctx, "push", archive)).Error().
				To(MatchError(And(ContainSubstring("docker login "+host), Not(ContainSubstring("mistyped")))))
		})

		It("says to check the name if the host is not a registry", func(ctx SpecContext) {
			other := httptest.NewServer(http.NotFoundHandler())
			DeferCleanup(other.Close)
			must(build(ctx, other.Listener.Addr().String()+"/capaz:v2.1.0"))
			Expect(command(ctx, "push", archive)).Error().To(MatchError(ContainSubstring("Check that IMAGE")))
		})

		DescribeTable("must come from an archive", func(ctx SpecContext, file string) {
			Expect(command(ctx, "push", file)).Error().To(MatchError(ContainSubstring("`make image` writes")))
		}, Entry("that exists", "missing.tar"), Entry("and no other file", "go.mod"))
	})
})
