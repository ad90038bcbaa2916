package lenient_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/capaz-project/capaz/gate/lenient"
)

func TestLenient(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Lenient")
}

type document struct {
	inlined
	First   string              `json:"first"`
	Surge   *intstr.IntOrString `json:"surge"`
	Parts   []part              `json:"parts"`
	ByName  map[string]part     `json:"byName"`
	Bytes   []byte              `json:"bytes"`
	Panicky *panicky            `json:"panicky"`
	Last    int64               `json:"last"`
}

type inlined struct {
	Since metav1.Time `json:"since"`
}

type part struct {
	Name string `json:"name"`
	Size int32  `json:"size"`
}

type panicky struct{}

func (*panicky) UnmarshalJSON([]byte) error { panic("ouch") }

var _ = Describe("Unmarshal", func() {
	DescribeTable("names the field that does not fit, and decodes the others", func(member, message string) {
		var d document
		err := lenient.Unmarshal([]byte(`{"first": "a", `+member+`, "last": 9007199254740993}`), &d)
		Expect(err).To(And(BeAssignableToTypeOf(&lenient.FieldError{}), MatchError(message)))
		Expect(d).To(And(HaveField("First", "a"), HaveField("Last", int64(9007199254740993))))
	},
		Entry("too large a number", `"surge": 4294967296`,
			"surge is a number that int32 cannot hold; use a smaller, whole one"),
		Entry("in a list", `"parts": [{}, {"size": "secret"}]`,
			"parts[1].size cannot be of type string; use a value of type int32"),
		Entry("in a map", `"byName": {"a": {"name": 1}}`,
			"byName.a.name cannot be of type number; use a value of type string"),
		Entry("under a long key", `"byName": {"`+strings.Repeat("k", 1000)+`": {"name": []}}`,
			"byName."+strings.Repeat("k", 64)+".name cannot be of type array; use a value of type string"),
		Entry("an object for a list", `"parts": {}`,
			"parts cannot be of type object; use a value of type []lenient_test.part"),
		Entry("an inlined time", `"since": "2026-01-02t15:04:05z"`,
			"since is not a time; write it like 2026-01-02T15:04:05Z"),
		Entry("bytes", `"bytes": "!"`, "bytes is not valid: illegal base64 data at input byte 0"),
		Entry("a panic", `"panicky": 1`, "panicky is not valid: its decoder panicked: ouch"),
		Entry("the first of two by name", `"surge": [], "bytes": 1`,
			"bytes cannot be of type number; use a value of type []uint8"),
	)

	It("keeps the fields beside each field that does not fit", func() {
		var d document
		Expect(lenient.Unmarshal([]byte(`{"parts": [{"name": "a", "size": 1.5}, 7, {"size": 2}]}`), &d)).
			NotTo(Succeed())
		Expect(d.Parts).To(Equal([]part{{Name: "a"}, {}, {Size: 2}}))
	})

	It("ignores unknown fields, and those in another case", func() {
		var d document
		Expect(lenient.Unmarshal([]byte(`{"other": 1, "First": 1, "last": 1}`), &d)).To(Succeed())
		Expect(d).To(Equal(document{Last: 1}))
	})

	It("blames no field for what is not JSON", func() {
		err := lenient.Unmarshal([]byte(`{"first":`), &document{})
		_, blamed := errors.AsType[*lenient.FieldError](err)
		Expect(err).To(HaveOccurred())
		Expect(blamed).To(BeFalse())
	})
})

var _ = It("Prune checks a type as another, without running its decoder", func() {
	checkAs := map[reflect.Type]reflect.Type{reflect.TypeFor[panicky](): reflect.TypeFor[string]()}
	pruned, err := lenient.Prune([]byte(`{"panicky": 1, "other": 2}`), reflect.TypeFor[document](), checkAs)
	Expect(err).To(MatchError("panicky cannot be of type number; use a value of type string"))
	Expect(pruned).To(MatchJSON(`{"panicky": null, "other": 2}`))
})
