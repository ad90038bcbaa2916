package record_test

import (
	"crypto/sha256"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

// formatTwo is in users' clusters. Every release must read it, so never edit it.
const formatTwo = "" +
	`{"version":2,"seal":"7c27558a3e849eda","record":"H4sIAAAAAAAA/8yPS07zMBSF93LH/tumbpzHBv4RTBgihOyb4yo` +
	`iiSM/BBXK3pFLUCMxYoDE8B6fx+d34iGFCE8tdRgdCZoHzaA2v7jUUUskKCQT2Pdz7N1ELQUSNDjW60mCzt6l+dYxIb46//J/VW9` +
	`KPhZBfYcp9vGSZyY9IszXzatRj1hdHsElzwjZdtezd8HZuLv/rNqvlQ/g5Pt4uY6FfYQe/5UWDKOUtVzncMAUqSVlZd015bGqFed` +
	`fIVL7SFGfww5vepwH7NiNz9v0V4TEd19hdKdMzbapCllYhjY1PS3iZ6zK1MocK2mtPG1YLaNocv3hhD/D2p0qWULqoyqxYS0UgIO` +
	`0ZVMVv8e6LB8BAAD//x4ExQiuAgAA"}`

func noise(n int) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n))) }

// withResources has the given number of resources, each with the tags of the spec.
func withResources(count, tags int) *record.Record {
	r := &record.Record{}
	r.SetPlace("demo", record.Place{Subscription: "s", Group: "demo"})
	var set []string
	for i := range tags {
		set = append(set, "tags.example.com_"+noise(-i)[:20])
	}
	for i := range count {
		id := arm.GroupID("s", "demo").Child(arm.SecurityGroups, "team-"+noise(i)[:12])
		r.Inherit(record.Entry{ID: id, Sent: noise(i)[12:24], Tracked: set})
	}
	return r
}

var _ = Describe("A large record", func() {
	var obj *metav1.ObjectMeta
	BeforeEach(func() { obj = &metav1.ObjectMeta{Namespace: "default", Name: "demo"} })

	It("in format 2 is read whole", func() {
		obj.Annotations = map[string]string{infrav1.RecordAnnotation: formatTwo}
		Expect(record.Read(obj)).To(Equal(withResources(3, 2)))
	})

	It("of the largest cluster that a spec can name is compressed, and has room to spare", func() {
		// Each subnet can have four more resources, and each peering another half and a DNS link.
		r := withResources(128*5+128*3+128+100, 48)
		Expect(r.CheckRoom()).To(Succeed())
		Expect(record.Write(obj, r)).To(Succeed())
		Expect(obj.Annotations[infrav1.RecordAnnotation]).To(HavePrefix(`{"version":2,`))
		Expect(record.Read(obj)).To(Equal(r))
	})

	It("makes way for other annotations", func() {
		obj.Annotations = map[string]string{"manifest": strings.Repeat("x", 240<<10)}
		Expect(record.Write(obj, withResources(100, 10))).To(Succeed())
		Expect(len(obj.Annotations[infrav1.RecordAnnotation])).To(BeNumerically("<", 15<<10))

		r, err := record.Read(obj)
		Expect(err).NotTo(HaveOccurred())
		for _, entry := range withResources(1000, 10).Entries() {
			r.Inherit(entry)
		}
		Expect(r.CheckRoom()).To(MatchError(ContainSubstring("other annotations")))
	})

	DescribeTable("is refused, and the old one stays",
		func(grow func(*record.Record)) {
			obj.Annotations = map[string]string{infrav1.RecordAnnotation: formatOne}
			r := withResources(1, 1)
			grow(r)
			Expect(record.Write(obj, r)).To(MatchError(ContainSubstring("128 KiB")))
			Expect(obj.Annotations).To(HaveKeyWithValue(infrav1.RecordAnnotation, formatOne))
		},
		Entry("if it outgrows the annotation", func(r *record.Record) {
			defaults := map[string]string{}
			for i := range 5000 {
				defaults[noise(i)] = "value"
			}
			r.SetDefaults(defaults)
		}),
		Entry("if it would unpack to more than is read", func(r *record.Record) {
			r.SetDefaults(map[string]string{"a": strings.Repeat("a", 5<<20)})
		}),
		Entry("if an ID is deeper than any of Azure's", func(r *record.Record) {
			r.Enter(arm.ID(strings.Repeat("/a", 100)), record.Terms{})
		}),
	)
})
