package main

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestSBOM(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "SBOM")
}

var _ = Describe("A bill of materials", func() {
	// The programs are links to this test's, which has real build information.
	links := func(names ...string) (paths []string) {
		folder := GinkgoT().TempDir()
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name))
			Expect(os.Symlink(must(os.Executable()), filepath.Join(folder, name))).To(Succeed())
		}
		return paths
	}
	write := func(programs ...string) []byte {
		GinkgoHelper()
		var out bytes.Buffer
		flags := []string{"-name", "capaz", "-version", "v2.1.0", "-time", "86400"}
		Expect(run(append(flags, programs...), &out)).To(Succeed())
		return out.Bytes()
	}

	It("is valid under CycloneDX's schema", func() {
		written := must(jsonschema.UnmarshalJSON(bytes.NewReader(write(links("manager", "capaz")...))))
		Expect(schema().Validate(written)).To(Succeed())
	})

	It("has each program with its hash, and the modules that `go version -m` finds in it", func() {
		programs := links("manager", "capaz")
		var bom cdx.BOM
		Expect(cdx.NewBOMDecoder(bytes.NewReader(write(programs...)), cdx.BOMFileFormatJSON).Decode(&bom)).To(Succeed())
		Expect(bom.Metadata.Timestamp).To(Equal("1970-01-02T00:00:00Z"))

		components := map[string]cdx.Component{}
		for _, component := range *bom.Components {
			Expect(components).NotTo(HaveKey(component.BOMRef))
			components[component.BOMRef] = component
		}
		uses := map[string][]string{}
		for _, dependency := range *bom.Dependencies {
			for _, ref := range *dependency.Dependencies {
				uses[dependency.Ref] = append(uses[dependency.Ref], components[ref].Name+" "+components[ref].Version)
			}
		}

		modules := []string{"stdlib v" + strings.TrimPrefix(runtime.Version(), "go")}
		for line := range strings.Lines(goOutput("version", "-m", must(os.Executable()))) {
			if fields := strings.Fields(line); fields[0] == "dep" {
				modules = append(modules, fields[1]+" "+fields[2])
			}
		}
		Expect(modules).To(ContainElement(HavePrefix("github.com/CycloneDX/cyclonedx-go v")))
		Expect(uses).To(HaveKeyWithValue(bom.Metadata.Component.BOMRef, ConsistOf("manager v2.1.0", "capaz v2.1.0")))
		Expect(uses).To(HaveKeyWithValue("file:manager", ConsistOf(modules)))
		Expect(uses).To(HaveKeyWithValue("file:capaz", ConsistOf(modules)))
		Expect(*components["file:manager"].Hashes).
			To(ConsistOf(HaveField("Value", fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(programs[0])))))))
	})

	It("is the same for the same programs, in another folder and order", func() {
		Expect(write(links("manager", "capaz")...)).To(Equal(write(links("capaz", "manager")...)))
	})

	DescribeTable("is refused", func(args, message string) {
		var out bytes.Buffer
		Expect(run(strings.Fields(args), &out)).To(MatchError(ContainSubstring(message)))
		Expect(out.Len()).To(BeZero())
	},
		Entry("without a program", "-name capaz -version v2.1.0", "usage:"),
		Entry("without a version", "-name capaz main.go", "usage:"),
		Entry("for another file", "-name capaz -version v2.1.0 main.go", "main.go is not a program that Go built"),
	)
})

var _ = DescribeTable("The package URL", func(module debug.Module, url string) {
	Expect(library(linked(&module)).PackageURL).To(Equal(url))
},
	Entry("of a module", debug.Module{Path: "k8s.io/api", Version: "v0.37.2"}, "pkg:golang/k8s.io/api@v0.37.2"),
	Entry("escapes a plus", debug.Module{Path: "example.com/a", Version: "v5.6.0+incompatible"},
		"pkg:golang/example.com/a@v5.6.0%2Bincompatible"),
	Entry("names the fork that replaced a module",
		debug.Module{Path: "example.com/a", Version: "v1.0.0", Replace: &debug.Module{Path: "b.io", Version: "v1.1.0"}},
		"pkg:golang/b.io@v1.1.0"),
	Entry("has no version for a module of the workspace", debug.Module{Path: "example.com/a", Version: "(devel)"},
		"pkg:golang/example.com/a"),
	Entry("has none for a folder that replaced a module",
		debug.Module{Path: "example.com/a", Version: "v1.0.0", Replace: &debug.Module{Path: "./a", Version: "(devel)"}},
		"pkg:golang/example.com/a"),
)

// schema returns CycloneDX's own schema, which comes with the library's source.
func schema() *jsonschema.Schema {
	GinkgoHelper()
	source := strings.TrimSpace(goOutput("list", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go"))
	compiler := jsonschema.NewCompiler()
	for _, pattern := range []string{"bom-1.6.*json", "spdx.*json", "jsf-*json"} {
		files := must(filepath.Glob(filepath.Join(source, "schema", pattern)))
		Expect(files).To(HaveLen(1))
		document := must(jsonschema.UnmarshalJSON(bytes.NewReader(must(os.ReadFile(files[0])))))
		Expect(compiler.AddResource(document.(map[string]any)["$id"].(string), document)).To(Succeed())
	}
	return must(compiler.Compile("http://cyclonedx.org/schema/bom-1.6.schema.json"))
}

func goOutput(args ...string) string {
	GinkgoHelper()
	return string(must(exec.Command("go", args...).Output()))
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
