package vm

import (
	"fmt"

	"github.com/Azure/azure-sdk-for-go/sdk/resourcemanager/compute/armcompute/v9"
	"k8s.io/apimachinery/pkg/util/validation/field"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/plan"
)

func (p *Planner) imagePath() *field.Path { return p.TemplatePath.Child("image") }

// Image returns the model of the image to boot, and its purchase plan. Either can be nil.
func (p *Planner) Image() (*armcompute.ImageReference, *armcompute.Plan) {
	image := plan.ValueOf(p.Spec.Image)
	if p.Spec.Image == nil && p.Launch != nil {
		image = p.DefaultImage()
	}
	if image.SharedGallery != nil {
		image.ComputeGallery = p.fromSharedGallery(*image.SharedGallery)
	}
	switch {
	case image.ID != "":
		return &armcompute.ImageReference{ID: &image.ID}, nil
	case image.Marketplace != nil:
		return marketplaceImage(*image.Marketplace)
	case image.ComputeGallery != nil:
		return galleryImage(*image.ComputeGallery), purchasePlan(image.ComputeGallery.Plan)
	}
	return nil, nil
}

// fromSharedGallery converts the older spelling of a gallery image.
func (p *Planner) fromSharedGallery(shared infrav1.SharedGalleryImage) *infrav1.ComputeGalleryImage {
	image := &infrav1.ComputeGalleryImage{
		SubscriptionID: shared.SubscriptionID,
		ResourceGroup:  shared.ResourceGroup,
		Gallery:        shared.Gallery,
		Name:           shared.Name,
		Version:        shared.Version,
	}
	switch {
	case shared.Publisher != "" && shared.Offer != "" && shared.SKU != "":
		image.Plan = &infrav1.ImagePlan{Publisher: shared.Publisher, Offer: shared.Offer, SKU: shared.SKU}
	case shared.Publisher != "" || shared.Offer != "" || shared.SKU != "":
		p.Note(p.imagePath().Child("sharedGallery"),
			"has part of a purchase plan, which has no effect: set all of publisher, offer and sku")
	}
	return image
}

func marketplaceImage(image infrav1.MarketplaceImage) (*armcompute.ImageReference, *armcompute.Plan) {
	model := &armcompute.ImageReference{
		Publisher: &image.Publisher,
		Offer:     &image.Offer,
		SKU:       &image.SKU,
		Version:   &image.Version,
	}
	if !image.ThirdPartyImage {
		return model, nil
	}
	return model, purchasePlan(&infrav1.ImagePlan{Publisher: image.Publisher, Offer: image.Offer, SKU: image.SKU})
}

func galleryImage(image infrav1.ComputeGalleryImage) *armcompute.ImageReference {
	if image.SubscriptionID == "" {
		id := fmt.Sprintf("/CommunityGalleries/%s/Images/%s/Versions/%s", image.Gallery, image.Name, image.Version)
		return &armcompute.ImageReference{CommunityGalleryImageID: &id}
	}
	id := fmt.Sprintf("%s/providers/Microsoft.Compute/galleries/%s/images/%s/versions/%s",
		arm.GroupID(image.SubscriptionID, image.ResourceGroup), image.Gallery, image.Name, image.Version)
	return &armcompute.ImageReference{ID: &id}
}

func purchasePlan(spec *infrav1.ImagePlan) *armcompute.Plan {
	if spec == nil {
		return nil
	}
	return &armcompute.Plan{Publisher: &spec.Publisher, Product: &spec.Offer, Name: &spec.SKU}
}

func (p *Planner) checkImage() {
	image := p.Spec.Image
	if image == nil {
		return
	}
	sources := 0
	if image.ID != "" {
		sources++
	}
	if market := image.Marketplace; market != nil {
		sources++
		path := p.imagePath().Child("marketplace")
		p.Required(path.Child("publisher"), market.Publisher)
		p.Required(path.Child("offer"), market.Offer)
		p.Required(path.Child("sku"), market.SKU)
		p.Required(path.Child("version"), market.Version)
	}
	if shared := image.SharedGallery; shared != nil {
		sources++
		path := p.imagePath().Child("sharedGallery")
		p.Required(path.Child("subscriptionID"), shared.SubscriptionID)
		p.Required(path.Child("resourceGroup"), shared.ResourceGroup)
		p.Required(path.Child("gallery"), shared.Gallery)
		p.Required(path.Child("name"), shared.Name)
		p.Required(path.Child("version"), shared.Version)
	}
	if image.ComputeGallery != nil {
		sources++
		p.checkGalleryImage(*image.ComputeGallery)
	}
	if sources != 1 {
		p.Refuse(p.imagePath(), "picks an image in %d ways: "+
			"set exactly one of id, marketplace, computeGallery and sharedGallery, or leave image out", sources)
	}
}

func (p *Planner) checkGalleryImage(image infrav1.ComputeGalleryImage) {
	path := p.imagePath().Child("computeGallery")
	p.Required(path.Child("gallery"), image.Gallery)
	p.Required(path.Child("name"), image.Name)
	p.Required(path.Child("version"), image.Version)
	if image.Plan != nil {
		p.Required(path.Child("plan", "publisher"), image.Plan.Publisher)
		p.Required(path.Child("plan", "offer"), image.Plan.Offer)
		p.Required(path.Child("plan", "sku"), image.Plan.SKU)
	}
	if (image.SubscriptionID == "") != (image.ResourceGroup == "") {
		p.Refuse(path, "has one of subscriptionID and resourceGroup: "+
			"set both for a private gallery, or neither for a community gallery")
	}
}
