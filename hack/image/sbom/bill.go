package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/uuid"
	"github.com/package-url/packageurl-go"
)

type release struct {
	name, version string
	time          time.Time
	programs      []program
}

type program struct {
	name, sha256 string
	build        *debug.BuildInfo
}

func readProgram(file string) (program, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return program{}, err
	}
	build, err := buildinfo.Read(bytes.NewReader(content))
	if err != nil {
		return program{}, fmt.Errorf("%s is not a program that Go built: %w", file, err)
	}
	return program{name: filepath.Base(file), sha256: fmt.Sprintf("%x", sha256.Sum256(content)), build: build}, nil
}

// bill says that the release has its programs, and which modules each of them links. It reads neither the clock nor
// the machine, so the same programs always give the same bill.
func (r release) bill() *cdx.BOM {
	root := cdx.Component{BOMRef: r.name, Type: cdx.ComponentTypeApplication, Name: r.name, Version: r.version}
	components := map[string]cdx.Component{}
	dependencies := map[string][]string{}
	add := func(user, used cdx.Component) {
		components[used.BOMRef] = used
		dependencies[user.BOMRef] = append(dependencies[user.BOMRef], used.BOMRef)
	}
	for _, program := range r.programs {
		application := program.component(r.version)
		add(root, application)
		for _, module := range program.modules() {
			add(application, library(module))
		}
	}

	bom := cdx.NewBOM()
	bom.Metadata = &cdx.Metadata{Timestamp: r.time.Format(time.RFC3339), Component: &root}
	bom.Components, bom.Dependencies = &[]cdx.Component{}, &[]cdx.Dependency{}
	for _, ref := range slices.Sorted(maps.Keys(components)) {
		*bom.Components = append(*bom.Components, components[ref])
	}
	for _, ref := range slices.Sorted(maps.Keys(dependencies)) {
		used := slices.Sorted(slices.Values(dependencies[ref]))
		*bom.Dependencies = append(*bom.Dependencies, cdx.Dependency{Ref: ref, Dependencies: &used})
	}
	bom.SerialNumber = r.serialNumber()
	return bom
}

// serialNumber is derived from the programs, where the format would usually have a random one.
func (r release) serialNumber() string {
	parts := []string{r.name, r.version}
	for _, program := range r.programs {
		parts = append(parts, program.sha256)
	}
	slices.Sort(parts)
	return uuid.NewSHA1(uuid.Nil, []byte(strings.Join(parts, " "))).URN()
}

func (p program) component(version string) cdx.Component {
	var settings []cdx.Property
	for _, setting := range p.build.Settings {
		settings = append(settings, cdx.Property{Name: "go:build:" + setting.Key, Value: setting.Value})
	}
	return cdx.Component{
		BOMRef:     "file:" + p.name,
		Type:       cdx.ComponentTypeApplication,
		Name:       p.name,
		Version:    version,
		PackageURL: packageURL(p.build.Main.Path, version),
		Hashes:     &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: p.sha256}},
		Properties: &settings,
	}
}

// modules returns what the program links. Go's own library is among them, under the name that Go's vulnerability
// database has for it.
func (p program) modules() []debug.Module {
	// An experiment follows the version, as in "go1.26.8 X:nogreenteagc" or "go1.26.8-X:nogreenteagc".
	toolchain, _, _ := strings.Cut(strings.ReplaceAll(p.build.GoVersion, " ", "-"), "-")
	modules := []debug.Module{{Path: "stdlib", Version: "v" + strings.TrimPrefix(toolchain, "go")}}
	for _, module := range p.build.Deps {
		modules = append(modules, linked(module))
	}
	return modules
}

// linked follows a replace directive. A module that came from a folder, as the gate does, has no version of its own.
func linked(module *debug.Module) debug.Module {
	source := cmp.Or(module.Replace, module)
	if source.Version == "(devel)" {
		return debug.Module{Path: module.Path}
	}
	return *source
}

func library(module debug.Module) cdx.Component {
	url := packageURL(module.Path, module.Version)
	component := cdx.Component{
		BOMRef: url, Type: cdx.ComponentTypeLibrary, Name: module.Path, Version: module.Version, PackageURL: url,
	}
	// The sum in go.sum is not the hash of any one file, so it does not go among the hashes.
	if module.Sum != "" {
		component.Properties = &[]cdx.Property{{Name: "go:sum", Value: module.Sum}}
	}
	return component
}

func packageURL(module, version string) string {
	namespace, name := path.Split(module)
	namespace = strings.TrimSuffix(namespace, "/")
	return packageurl.NewPackageURL(packageurl.TypeGolang, namespace, name, version, nil, "").String()
}
