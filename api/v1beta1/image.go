package v1beta1

// Image picks a VM image in exactly one way.
// +kubebuilder:validation:XValidation:rule=`[self.?id.orValue("") != "", has(self.marketplace), has(self.computeGallery), has(self.sharedGallery)].exists_one(given, given)`,message="set exactly one of id, marketplace, computeGallery and sharedGallery, or leave image out"
type Image struct {
	// ID is the resource ID of a managed image or a gallery image.
	// +kubebuilder:validation:MaxLength=2048
	ID string `json:"id,omitempty"`
	// Marketplace picks an image from Azure Marketplace.
	Marketplace *MarketplaceImage `json:"marketplace,omitempty"`
	// ComputeGallery picks an image from a community gallery or a private one.
	ComputeGallery *ComputeGalleryImage `json:"computeGallery,omitempty"`
	// SharedGallery is the older way to pick an image from a private gallery.
	SharedGallery *SharedGalleryImage `json:"sharedGallery,omitempty"`
}

// MarketplaceImage is an image in Azure Marketplace.
type MarketplaceImage struct {
	// Publisher is who offers the image.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Publisher string `json:"publisher"`
	// Offer is the publisher's product.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Offer string `json:"offer"`
	// SKU is the edition of the product.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	SKU string `json:"sku"`
	// Version is a version such as `1.2.3`, or `latest`.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Version string `json:"version"`
	// ThirdPartyImage sends publisher, offer and SKU as the purchase plan, which images with terms of their own need.
	// +kubebuilder:default=false
	ThirdPartyImage bool `json:"thirdPartyImage,omitempty"`
}

// ComputeGalleryImage is an image in an Azure Compute Gallery.
// +kubebuilder:validation:XValidation:rule=`has(self.subscriptionID) == has(self.resourceGroup)`,message="set both subscriptionID and resourceGroup for a private gallery, or neither for a community gallery"
type ComputeGalleryImage struct {
	// Gallery is the name of a private gallery, or the public name of a community gallery.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Gallery string `json:"gallery"`
	// Name is the image definition.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Version is a version such as `1.2.3`, or `latest`.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Version string `json:"version"`
	// SubscriptionID is the subscription of a private gallery.
	// +kubebuilder:validation:MaxLength=256
	SubscriptionID string `json:"subscriptionID,omitempty"`
	// ResourceGroup is the group of a private gallery.
	// +kubebuilder:validation:MaxLength=256
	ResourceGroup string `json:"resourceGroup,omitempty"`
	// Plan is the purchase plan of the marketplace image that this one was built from.
	Plan *ImagePlan `json:"plan,omitempty"`
}

// ImagePlan is a marketplace purchase plan.
type ImagePlan struct {
	// Publisher is who offers the plan.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Publisher string `json:"publisher"`
	// Offer is the publisher's product.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Offer string `json:"offer"`
	// SKU is the name of the plan.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	SKU string `json:"sku"`
}

// SharedGalleryImage is an image in a private gallery.
type SharedGalleryImage struct {
	// SubscriptionID is the subscription of the gallery.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	SubscriptionID string `json:"subscriptionID"`
	// ResourceGroup is the group of the gallery.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	ResourceGroup string `json:"resourceGroup"`
	// Gallery is the name of the gallery.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Gallery string `json:"gallery"`
	// Name is the image definition.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`
	// Version is a version such as `1.2.3`, or `latest`.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:MinLength=1
	Version string `json:"version"`
	// Publisher is part of a purchase plan, which is sent when `offer` and `sku` are set too.
	// +kubebuilder:validation:MaxLength=256
	Publisher string `json:"publisher,omitempty"`
	// Offer is the product of that plan.
	// +kubebuilder:validation:MaxLength=256
	Offer string `json:"offer,omitempty"`
	// SKU is the name of that plan.
	// +kubebuilder:validation:MaxLength=256
	SKU string `json:"sku,omitempty"`
}
