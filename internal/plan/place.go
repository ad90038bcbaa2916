package plan

import (
	"fmt"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var subscriptionID = NameRule{
	Pattern:     regexp.MustCompile(`^[-\w]+$`),
	MaxLength:   64,
	Description: "the subscription's ID",
}

// The fields of a place that all kinds spell the same.
var (
	cloudPath        = SpecPath.Child("azureEnvironment")
	subscriptionPath = SpecPath.Child("subscriptionID")
	locationPath     = SpecPath.Child("location")
)

// PlacePaths are the fields of a place that kinds spell differently.
type PlacePaths struct {
	// Group is the field with the name of the resource group.
	Group *field.Path
	// Network is the field that has the virtual network's name and resourceGroup.
	Network *field.Path
}

// Check returns the first thing that is wrong with a place.
func (paths PlacePaths) Check(place record.Place) error {
	p := &Problems{}
	OneOf(p, cloudPath, place.Cloud, arm.CloudNames()...)
	if place.Subscription == "" {
		p.Refuse(subscriptionPath, "is empty: set it, or give the manager AZURE_SUBSCRIPTION_ID")
	}
	p.CheckName(subscriptionPath, place.Subscription, subscriptionID)
	p.Required(locationPath, place.Location)
	p.CheckName(locationPath, place.Location, RegionName)
	p.CheckName(paths.Group, place.Group, GroupName)
	p.CheckName(paths.Network.Child("resourceGroup"), place.NetworkGroup, GroupName)
	p.CheckName(paths.Network.Child("name"), place.Network, NetworkName)
	return p.Err()
}

// Moved describes the first field in which two places differ. It is empty if they are the same.
func (paths PlacePaths) Moved(was, is record.Place) string {
	fields := []struct {
		path    *field.Path
		was, is string
	}{
		{cloudPath, was.Cloud, is.Cloud},
		{subscriptionPath, was.Subscription, is.Subscription},
		{locationPath, was.Location, is.Location},
		{paths.Group, was.Group, is.Group},
		{paths.Network.Child("resourceGroup"), was.NetworkGroup, is.NetworkGroup},
		{paths.Network.Child("name"), was.Network, is.Network},
	}
	for _, f := range fields {
		if !strings.EqualFold(f.was, f.is) {
			return fmt.Sprintf("%s changed from %q to %q", f.path, f.was, f.is)
		}
	}
	return ""
}
