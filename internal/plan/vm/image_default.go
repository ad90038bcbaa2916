package vm

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

const (
	communityGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"

	windowsVersionAnnotation = "windowsServerVersion"
	runtimeAnnotation        = "runtime"
)

var (
	kubernetesVersion = regexp.MustCompile(`^v?(\d+)(?:\.(\d+)(?:\.(\d+)([-+][-+.0-9A-Za-z]+)?)?)?$`)
	windowsVersion    = regexp.MustCompile(`^windows-(\d{4})$`)
)

// marketplaceBuilds are the dates of the images for the Kubernetes versions that are older than the community gallery.
var marketplaceBuilds = map[string]struct{ linux, windows string }{
	"1.27.14": {"20240517", "20240515"},
	"1.27.15": {"20240612", ""},
	"1.27.16": {"20240717", ""},
	"1.28.1":  {"20230829", "20230830"},
	"1.28.2":  {"20230918", "20230918"},
	"1.28.3":  {"20231023", "20231023"},
	"1.28.4":  {"20231130", "20231122"},
	"1.28.5":  {"20240102", "20240102"},
	"1.28.6":  {"20240201", "20240201"},
	"1.28.7":  {"20240223", "20240223"},
	"1.28.8":  {"20240327", "20240327"},
	"1.28.9":  {"20240418", "20240418"},
	"1.28.10": {"20240517", "20240515"},
	"1.28.11": {"20240612", "20240612"},
	"1.28.12": {"20240717", "20240717"},
	"1.29.1":  {"20240206", "20240201"},
	"1.29.2":  {"20240223", "20240223"},
	"1.29.3":  {"20240327", "20240327"},
	"1.29.4":  {"20240418", "20240418"},
	"1.29.5":  {"20240517", "20240515"},
	"1.29.6":  {"20240612", "20240612"},
	"1.29.7":  {"20240717", "20240717"},
	"1.30.0":  {"20240506", "20240418"},
	"1.30.1":  {"20240517", "20240515"},
	"1.30.2":  {"20240612", "20240612"},
	"1.30.3":  {"20240717", "20240717"},
}

// DefaultImage is Cluster API's reference image for the Kubernetes version.
func (p *Planner) DefaultImage() infrav1.Image {
	parts := kubernetesVersion.FindStringSubmatch(strings.TrimSpace(p.Version))
	if parts == nil {
		p.Refuse(p.imagePath(), "is unset, and the %s's version %s names no default image: "+
			"set a version such as v1.34.1, or an image", p.Owner, plan.Quote(p.Version))
		return infrav1.Image{}
	}
	major := plan.ParseInt(parts[1])
	minor := plan.ParseInt(parts[2])
	patch := plan.ParseInt(parts[3])
	version := fmt.Sprintf("%d.%d.%d%s", major, minor, patch, parts[4])

	gallery := infrav1.ComputeGalleryImage{Gallery: communityGallery, Name: "capi-ubun2-2404", Version: version}
	market := infrav1.MarketplaceImage{Publisher: "cncf-upstream", Offer: "capi", SKU: "ubuntu-2204-gen1"}
	build := marketplaceBuilds[version].linux
	if p.Spec.IsWindows() {
		gallery.Name = "capi-win-" + p.windowsYear() + "-containerd"
		market.Offer = "capi-windows"
		market.SKU = "windows-2019-containerd-gen1"
		build = marketplaceBuilds[version].windows
	}
	if build == "" {
		return infrav1.Image{ComputeGallery: &gallery}
	}
	market.Version = fmt.Sprintf("%d%d.%d.%s", major, minor, patch, build)
	return infrav1.Image{Marketplace: &market}
}

func (p *Planner) windowsYear() string {
	path := field.NewPath("metadata", "annotations")
	plan.OneOf(p.Problems, path.Child(runtimeAnnotation), p.Annotations[runtimeAnnotation], "", "containerd")
	stated := cmp.Or(p.Annotations[windowsVersionAnnotation], "windows-2022")
	parts := windowsVersion.FindStringSubmatch(stated)
	if parts == nil {
		p.Refuse(path.Child(windowsVersionAnnotation), "is %s: use a value such as windows-2022", plan.Quote(stated))
		return ""
	}
	return parts[1]
}
