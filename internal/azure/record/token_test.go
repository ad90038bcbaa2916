package record_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capaz-project/capaz/v2/internal/azure/record"
)

var _ = DescribeTable("The need for a token", func(signedWith record.Key, counts bool) {
	obj := &metav1.ObjectMeta{Namespace: "team", Name: "demo"}
	r := &record.Record{}
	r.NoteTokenNeed(true)
	Expect(record.WriteSigned(obj, r, signedWith)).To(Succeed())
	Expect(record.ReadSigned(obj, record.Key("the manager's"))).To(HaveField("NeedsToken()", counts))
},
	Entry("counts if the manager has noted it", record.Key("the manager's"), true),
	Entry("does not count if someone else has", record.Key(nil), false),
)
