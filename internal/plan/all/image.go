package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
)

const (
	imageField       = "spec.image"
	communityGallery = "ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"

	windowsVersionAnnotation = "windowsServerVersion"
	runtimeAnnotation        = "runtime"
)

var (
	kubernetesVersion = regexp.MustCompile(`^v?(\d+)(?:\.(\d+)(?:\.(\d+)([-+][-+.0-9A-Za-z]+)?)?)?$`)
	windowsVersion    = regexp.MustCompile(`^windows-(\d{4})$`)
)

// marketplaceBuilds are the dates of the images for Kubernetes versions older than the gallery.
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

// image is the image to boot and its purchase plan. Either can be nil.
func (m *machineDraft) image() (*armcompute.ImageReference, *armcompute.Plan) {
	image := valueOf(m.spec.Image)
	if m.spec.Image == nil && m.launch != nil {
		image = m.defaultImage()
	}
	if old := image.SharedGallery; old != nil {
		image.ComputeGallery = &infrav1.ComputeGalleryImage{
			SubscriptionID: old.SubscriptionID, ResourceGroup: old.ResourceGroup, Gallery: old.Gallery, Name: old.Name, Version: old.Version,
		}
		if old.Publisher != "" && old.Offer != "" && old.SKU != "" {
			image.ComputeGallery.Plan = &infrav1.ImagePlan{Publisher: old.Publisher, Offer: old.Offer, SKU: old.SKU}
		} else if old.Publisher+old.Offer+old.SKU != "" {
			m.note(imageField+".sharedGallery", "has part of a purchase plan, which has no effect: set all of publisher, offer and sku")
		}
	}

	switch market, gallery := image.Marketplace, image.ComputeGallery; {
	case image.ID != "":
		return &armcompute.ImageReference{ID: &image.ID}, nil
	case market != nil:
		ref := &armcompute.ImageReference{Publisher: &market.Publisher, Offer: &market.Offer, SKU: &market.SKU, Version: &market.Version}
		if !market.ThirdPartyImage {
			return ref, nil
		}
		return ref, purchasePlan(&infrav1.ImagePlan{Publisher: market.Publisher, Offer: market.Offer, SKU: market.SKU})
	case gallery == nil:
		return nil, nil
	case gallery.SubscriptionID == "":
		id := fmt.Sprintf("/CommunityGalleries/%s/Images/%s/Versions/%s", gallery.Gallery, gallery.Name, gallery.Version)
		return &armcompute.ImageReference{CommunityGalleryImageID: &id}, purchasePlan(gallery.Plan)
	default:
		id := fmt.Sprintf("%s/providers/Microsoft.Compute/galleries/%s/images/%s/versions/%s",
			arm.GroupID(gallery.SubscriptionID, gallery.ResourceGroup), gallery.Gallery, gallery.Name, gallery.Version)
		return &armcompute.ImageReference{ID: &id}, purchasePlan(gallery.Plan)
	}
}

func purchasePlan(spec *infrav1.ImagePlan) *armcompute.Plan {
	if spec == nil {
		return nil
	}
	return &armcompute.Plan{Publisher: &spec.Publisher, Product: &spec.Offer, Name: &spec.SKU}
}

func (m *machineDraft) defaultImage() infrav1.Image {
	parts := kubernetesVersion.FindStringSubmatch(strings.TrimSpace(m.facts.Version))
	if parts == nil {
		m.refuse(imageField, "is unset, and the Machine's version %s names no default image: set a version such as v1.34.1, or an image", quote(m.facts.Version))
		return infrav1.Image{}
	}
	major, minor, patch := number(parts[1]), number(parts[2]), number(parts[3])
	version := fmt.Sprintf("%d.%d.%d%s", major, minor, patch, parts[4])

	name, build := "capi-ubun2-2404", marketplaceBuilds[version].linux
	market := infrav1.MarketplaceImage{Publisher: "cncf-upstream", Offer: "capi", SKU: "ubuntu-2204-gen1"}
	if isWindows(m.spec) {
		name, build = "capi-win-"+m.windowsYear()+"-containerd", marketplaceBuilds[version].windows
		market.Offer, market.SKU = "capi-windows", "windows-2019-containerd-gen1"
	}
	if build == "" {
		return infrav1.Image{ComputeGallery: &infrav1.ComputeGalleryImage{Gallery: communityGallery, Name: name, Version: version}}
	}
	market.Version = fmt.Sprintf("%d%d.%d.%s", major, minor, patch, build)
	return infrav1.Image{Marketplace: &market}
}

func (m *machineDraft) windowsYear() string {
	annotations := m.facts.Object.Annotations
	oneOf(&m.problems, "metadata.annotations."+runtimeAnnotation, annotations[runtimeAnnotation], "", "containerd")
	stated := cmp.Or(annotations[windowsVersionAnnotation], "windows-2022")
	parts := windowsVersion.FindStringSubmatch(stated)
	if parts == nil {
		m.refuse("metadata.annotations."+windowsVersionAnnotation, "is %s: use a value such as windows-2022", quote(stated))
		return ""
	}
	return parts[1]
}

func (p *problems) checkImage(image *infrav1.Image) {
	if image == nil {
		return
	}
	ways := 0
	// given takes pairs of a field's name and its value.
	given := func(way string, fields ...string) {
		for pair := range slices.Chunk(fields, 2) {
			p.required(imageField+"."+way+"."+pair[0], pair[1])
		}
	}
	if image.ID != "" {
		ways++
	}
	if market := image.Marketplace; market != nil {
		ways++
		given("marketplace", "publisher", market.Publisher, "offer", market.Offer, "sku", market.SKU, "version", market.Version)
	}
	if old := image.SharedGallery; old != nil {
		ways++
		given("sharedGallery", "subscriptionID", old.SubscriptionID, "resourceGroup", old.ResourceGroup, "gallery", old.Gallery, "name", old.Name, "version", old.Version)
	}
	if gallery := image.ComputeGallery; gallery != nil {
		ways++
		given("computeGallery", "gallery", gallery.Gallery, "name", gallery.Name, "version", gallery.Version)
		if terms := gallery.Plan; terms != nil {
			given("computeGallery.plan", "publisher", terms.Publisher, "offer", terms.Offer, "sku", terms.SKU)
		}
		if (gallery.SubscriptionID == "") != (gallery.ResourceGroup == "") {
			p.refuse(imageField+".computeGallery", "has one of subscriptionID and resourceGroup: set both for a private gallery, or neither for a community gallery")
		}
	}
	if ways != 1 {
		p.refuse(imageField, "picks an image in %d ways: set exactly one of id, marketplace, computeGallery and sharedGallery, or leave image out", ways)
	}
}
