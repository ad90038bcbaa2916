package faults_test

import (
	_ "embed"
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

// recordWithoutKey is the record of the machine below, as a release that had no keys wrote it.
//
//go:embed testdata/record-without-key.json
var recordWithoutKey string

var _ = DescribeTable("A record from before there were keys loses its plain hashes of a password",
	func(password string, writes int) {
		withPassword := func(password string) string {
			return "vmExtensions: [{name: join, publisher: example, version: '1.0', " +
				"protectedSettings: {password: " + password + "}}]"
		}
		plainSent := ContainSubstring("b24d11f7da81")
		plainHidden := ContainSubstring("6525ff96e006")
		Expect(recordWithoutKey).To(And(plainSent, plainHidden))
		f := newFixture(azuresim.Options{})
		f.Cluster("")
		machine := f.newWorker("demo-0", withPassword("hunter2"))
		f.settle()

		f.virtual.Stop()
		f.Annotate(machine, infrav1.RecordAnnotation, recordWithoutKey)
		f.Patch(machine, "%s", fixture.Spec(withPassword(password)))
		f.Azure.ForgetRequests("")
		f.virtual.Start()
		f.settle()

		Expect(fixture.Fresh(f.Fixture, machine).Annotations[infrav1.RecordAnnotation]).
			NotTo(Or(plainSent, plainHidden))
		Expect(f.requests(azuresim.Match{Method: http.MethodPut})).To(HaveLen(writes))
	},
	Entry("with no write", "hunter2", 0),
	Entry("and a password that changed meanwhile is sent", "hunter3", 1),
)
