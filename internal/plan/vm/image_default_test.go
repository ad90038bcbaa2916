package vm_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
)

func fromGallery(name, version string) Object {
	const gallery = "/CommunityGalleries/ClusterAPI-f72ceb4f-5159-4c26-a0fe-2ea738f0d019"
	return Object{"communityGalleryImageId": gallery + "/Images/" + name + "/Versions/" + version}
}

func fromMarketplace(offer, sku, version string) Object {
	return Object{"publisher": "cncf-upstream", "offer": offer, "sku": sku, "version": version}
}

var _ = DescribeTable("The default image",
	func(system, version, server string, image Object) {
		m := NewCluster("").Machine("a", "osDisk: {osType: "+system+"}")
		m.Version = version
		m.Object.Annotations = map[string]string{"windowsServerVersion": server}
		Expect(WantAt(m.Graph(), arm.VMs, "a", "properties.storageProfile.imageReference")).To(Equal(image))
	},
	func(system, version, server string, _ Object) string { return system + " " + version + " " + server },
	Entry(nil, "Linux", "v1.34.1", "", fromGallery("capi-ubun2-2404", "1.34.1")),
	Entry(nil, "Linux", "1.31", "", fromGallery("capi-ubun2-2404", "1.31.0")),
	Entry(nil, "Linux", "v1.33.2-rc.1+rke2r1", "", fromGallery("capi-ubun2-2404", "1.33.2-rc.1+rke2r1")),
	Entry(nil, "Linux", "v1.28.3", "", fromMarketplace("capi", "ubuntu-2204-gen1", "128.3.20231023")),
	Entry(nil, "Linux", "v1.30", "", fromMarketplace("capi", "ubuntu-2204-gen1", "130.0.20240506")),
	Entry(nil, "Windows", "v1.30.0", "windows-2025",
		fromMarketplace("capi-windows", "windows-2019-containerd-gen1", "130.0.20240418")),
	Entry(nil, "Windows", "v1.27.15", "", fromGallery("capi-win-2022-containerd", "1.27.15")),
	Entry(nil, "Windows", "v1.34.1", "windows-2025", fromGallery("capi-win-2025-containerd", "1.34.1")),
)
