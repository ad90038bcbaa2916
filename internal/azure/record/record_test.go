package record_test

import (
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

func TestRecord(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Record")
}

// formatOne is in users' clusters. Every release must read it, so never edit it.
const formatOne = "" +
	`{"version":1,"seal":"f0de1aa2678fc1ee","record":{"cluster":"demo","place":{"cloud":"AzurePublicCloud` +
	`","subscription":"s","location":"westus2","group":"Demo","networkGroup":"Demo","network":"net"},"ide` +
	`ntity":{"namespace":"shared","name":"id"},"defaults":{"nodeSubnet":"a\u003cb"},"provisioned":true,"d` +
	`eleting":true,"resources":{"/subscriptions/s/resourceGroups/Demo":{"seen":true,"adopted":true,"keep"` +
	`:true,"apiVersion":"2020-06-01","credential":"aso","sent":"01","set":["tags.Name"]},"/subscriptions/` +
	`s/resourceGroups/hub/providers/Microsoft.Network/virtualNetworks/hub/virtualNetworkPeerings/back":{"` +
	`pending":true,"ownedWith":"/subscriptions/s/resourceGroups/Demo/providers/Microsoft.Network/virtualN` +
	`etworks/net","guest":true},"Microsoft.Network/networkSecurityGroups/nsg":{"found":true,"kept":{"secu` +
	`rityRules[allow_ssh]":"02"}}}}}`

var _ = Describe("A record", func() {
	var (
		obj  *metav1.ObjectMeta
		full *record.Record
	)
	BeforeEach(func() {
		obj = &metav1.ObjectMeta{
			Namespace:   "default",
			Name:        "demo",
			Annotations: map[string]string{infrav1.RecordAnnotation: formatOne},
		}
		group := arm.GroupID("s", "Demo")
		hub := arm.GroupID("s", "hub").Child(arm.Networks, "hub")
		full = &record.Record{}
		full.SetPlace("demo", record.Place{
			Cloud:        "AzurePublicCloud",
			Subscription: "s",
			Location:     "westus2",
			Group:        "Demo",
			NetworkGroup: "Demo",
			Network:      "net",
		})
		full.SignedInAs(record.Ref{Namespace: "shared", Name: "id"})
		full.SetDefaults(map[string]string{"nodeSubnet": "a<b"})
		full.MarkProvisioned()
		full.BeginDelete()
		for _, entry := range []record.Entry{
			{
				ID:           group,
				NeverRebuild: true,
				Sent:         "01",
				Tracked:      []string{"tags.Name"},
				Terms:        record.Terms{ByName: true, Keep: true, APIVersion: "2020-06-01", Credential: "aso"},
			},
			{
				ID:        group.Child(arm.SecurityGroups, "nsg"),
				AsFound:   true,
				Tolerated: map[string]string{"securityRules[allow_ssh]": "02"},
			},
			{
				ID:      hub.Child(arm.Peerings, "back"),
				Pending: true,
				Guest:   true,
				Terms:   record.Terms{OwnedWith: group.Child(arm.Networks, "net")},
			},
		} {
			full.Inherit(entry)
		}
	})

	It("in format 1 is read whole, and written the same", func() {
		written := &metav1.ObjectMeta{Namespace: "default", Name: "demo"}
		Expect(record.Write(written, full)).To(Succeed())
		Expect(written.Annotations).To(Equal(obj.Annotations))
		Expect(record.Read(obj)).To(Equal(full))
	})

	DescribeTable("claims nothing",
		func(spoil func()) {
			spoil()
			Expect(record.Read(obj)).To(Equal(&record.Record{}))
		},
		Entry("if it is missing", func() { obj.Annotations = nil }),
		Entry("if it was edited", func() {
			obj.Annotations[infrav1.RecordAnnotation] = strings.Replace(formatOne, "nsg", "theirs", 1)
		}),
		Entry("if it was cut short", func() { obj.Annotations[infrav1.RecordAnnotation] = formatOne[:100] }),
		Entry("if it was copied to another name", func() { obj.Name = "other" }),
		Entry("if it was copied to another namespace", func() { obj.Namespace = "other" }),
	)

	It("is known for another object's only if it is whole and sealed for that one", func() {
		Expect(record.Foreign(obj)).To(BeFalse())
		Expect(record.Foreign(&metav1.ObjectMeta{Namespace: "default", Name: "demo"})).To(BeFalse())
		obj.Name = "copy"
		Expect(record.Foreign(obj)).To(BeTrue())
	})

	It("keeps the first reason for all that is released, until the deletion is called off", func() {
		ids := full.IDs()
		full.Leave(ids[1], "first")
		full.LeaveAll("second")
		full.Leave(ids[1], "third")
		Expect(record.Write(obj, full)).To(Succeed())

		read, err := record.Read(obj)
		Expect(err).NotTo(HaveOccurred())
		Expect(read.Empty()).To(BeTrue())
		Expect(read.Left()).To(Equal([]record.Left{
			{ID: ids[1], Why: "first"}, {ID: ids[0], Why: "second"}, {ID: ids[2], Why: "second"},
		}))
		read.CallOffDelete()
		Expect(read.Left()).To(BeEmpty())
	})

	It("goes back to a checkpoint", func() {
		before := full.Entries()
		undo := full.Checkpoint()
		full.TrackFields(before[0].ID, []string{"tags.A"})
		full.Forget(before[1].ID)
		undo()
		Expect(full.Entries()).To(Equal(before))
	})

	It("from a later release is refused, not guessed at", func() {
		obj.Annotations[infrav1.RecordAnnotation] = `{"version":3,"record":[]}`
		_, err := record.Read(obj)
		Expect(err).To(HaveField("Reason", infrav1.RecordTooNewReason))
	})
})
