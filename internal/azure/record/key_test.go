package record_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var _ = Describe("A key", func() {
	var (
		key = record.Key("one")
		obj *metav1.ObjectMeta
		r   *record.Record
		id  arm.ID
	)
	read := func(with record.Key) *record.Record {
		GinkgoHelper()
		found, err := record.ReadSigned(obj, with)
		Expect(err).NotTo(HaveOccurred())
		return found
	}
	BeforeEach(func() {
		obj = &metav1.ObjectMeta{Namespace: "default", Name: "demo", UID: "1"}
		r = withResources(2, 1)
		id = r.IDs()[0]
		r.NoteBalancer(id, true)
		r.NoteLeftByPool(id)
		Expect(record.WriteSigned(obj, r, key)).To(Succeed())
	})

	It("reads a record whole that it has signed", func() { Expect(read(key)).To(Equal(r)) })

	DescribeTable("leaves every entry unverified, and drops what allows deletions",
		func(spoil func()) {
			spoil()
			found := read(key)
			Expect(found.Unverified()).To(Equal(r.IDs()))
			Expect(found.Balancers()).To(BeEmpty())
			Expect(found.LeftByPools()).To(BeEmpty())
		},
		Entry("if the record has no signature", func() { Expect(record.Write(obj, r)).To(Succeed()) }),
		Entry("if another key signed it", func() {
			Expect(record.WriteSigned(obj, r, record.Key("two"))).To(Succeed())
		}),
		Entry("if it was signed for an earlier object of that name", func() { obj.UID = "2" }),
	)

	It("does not verify an entry by signing it", func() {
		Expect(record.Write(obj, r)).To(Succeed())
		found := read(key)
		found.Verify(id)
		Expect(record.WriteSigned(obj, found, key)).To(Succeed())
		Expect(read(key).Unverified()).To(Equal(r.IDs()[1:]))
	})

	Context("that protects an entry's hashes", func() {
		BeforeEach(func() {
			r.MarkSent(id, "sent", "hidden")
			r.Tolerate(id, map[string]string{"field": "kept"})
			r.ProtectHashes(id, key)
		})

		It("converts those that there are, once", func() {
			r.ProtectHashes(id, key)
			entry := r.Entry(id)
			Expect([]string{entry.Sent, entry.WriteOnly, entry.Tolerated["field"]}).
				To(Equal([]string{key.Protect("sent"), key.Protect("hidden"), key.Protect("kept")}))
			Expect(entry.WriteOnly).NotTo(BeElementOf("hidden", record.Key("two").Protect("hidden")))
		})

		It("after the loss of another key takes the resource as found, and has the secret sent again", func() {
			next := record.Key("two")
			r.ProtectHashes(id, next)
			Expect(r.Entry(id)).To(And(HaveField("AsFound", true), HaveField("Sent", ""),
				HaveField("Tolerated", BeEmpty()),
				HaveField("WriteOnly", Not(BeElementOf("", key.Protect("hidden"), next.Protect("hidden"))))))
		})
	})
})
