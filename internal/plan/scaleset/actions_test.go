package scaleset_test

import (
	"encoding/base64"
	"fmt"
	"maps"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/graph"
	. "github.com/capaz-project/capaz/v2/internal/plan/plantest"
	"github.com/capaz-project/capaz/v2/internal/plan/scaleset"
)

var _ = Describe("An action on a scale set", func() {
	newData := []byte("another token")
	var p *Pool
	BeforeEach(func() {
		p = NewCluster("").Built().Pool("workers", "template: {image: {id: a}}").Built()
	})
	// read gives the scale set one instance for each flag, which says whether it has Azure's latest model.
	read := func(latest ...bool) *scaleset.ScaleSet {
		set := p.Read()
		var listed []arm.Live
		for i, flag := range latest {
			live, err := arm.ParseLive(fmt.Appendf(nil, `{"id": "%s/virtualMachines/%d", "properties": {
				"provisioningState": "Succeeded", "latestModelApplied": %t,
				"hardwareProfile": {"vmSize": "Standard_D2s_v3"},
				"storageProfile": {"imageReference": {"id": "a"}}}}`, set.ID, i, flag))
			Expect(err).NotTo(HaveOccurred())
			listed = append(listed, live)
		}
		Expect(set.SetInstances(listed, nil)).To(Succeed())
		return set
	}
	bodyOf := func(action graph.Action) any { return Convert[any](action.Send.(graph.Patch).Body) }

	It("never lowers the capacity to scale out, and leaves the record alone if the data is the same", func() {
		action := read().ScaleOut(1, p.Launch.BootstrapData, p.Defaults)
		Expect(At(bodyOf(action), "sku.capacity")).To(BeEquivalentTo(2))
		Expect(bodyOf(action)).NotTo(HaveKey("properties"))
		Expect(action.Defaults).To(BeNil())
	})

	It("counts a model that new bootstrap data supersedes, in a copy of the defaults", func() {
		p.Defaults["instances/older"] = "7,8"
		before := maps.Clone(p.Defaults)
		action := read(true).Refresh(newData, p.Defaults)
		Expect(p.Defaults).To(Equal(before))
		before["supersededModels"] = "1"
		Expect(action.Defaults).To(Equal(before))
		Expect(At(bodyOf(action), "properties.virtualMachineProfile.osProfile.customData")).
			To(Equal(base64.StdEncoding.EncodeToString(newData)))
	})

	It("counts no model that no instance has", func() {
		Expect(read(false).Refresh(newData, p.Defaults).Defaults).To(BeNil())
	})

	It("moves instances to the latest model once many are in use, and starts the count anew", func() {
		p.Defaults["supersededModels"] = "6"
		Expect(read(true, false).NearModelLimit()).To(BeFalse())
		set := read(true, false, false, false, false, false, false)
		Expect(set.NearModelLimit()).To(BeTrue())

		action, possible := set.Consolidate(p.Defaults)
		Expect(possible).To(BeTrue())
		Expect(action.Send).To(And(HaveField("Operation", "manualupgrade"), HaveField("Body.InstanceIDs", HaveLen(6))))
		Expect(action.Defaults).To(And(HaveKey("model"), Not(HaveKey("supersededModels"))))
	})
})
