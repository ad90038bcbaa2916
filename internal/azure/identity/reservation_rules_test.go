package identity

import (
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// applicantOf is an identity that was created at some second, and allows some namespaces or "all".
func applicantOf(namespace string, second int64, allowed string) applicant {
	return applicant{
		namespace: namespace, created: time.Unix(second, 0), rule: allowed, open: allowed == "all",
		allows: func(n string) (bool, error) {
			return allowed == "all" || slices.Contains(strings.Fields(allowed), n), nil
		},
	}
}

func edited(c applicant) applicant {
	c.edited = true
	return c
}

var _ = DescribeTable("A credential that has no stored reservation",
	func(owners string, reserved bool, applicants ...applicant) {
		first, err := firstReservation(applicants, "manager")
		Expect(err).NotTo(HaveOccurred())
		settled := first.updated(applicants, applicants[0].namespace, "manager")
		Expect(strings.Join(settled.owners, " ")).To(Equal(owners))
		Expect(settled.reserved).To(Equal(reserved))
	},
	Entry("is everyone's if nobody reserves it", "a b", false, applicantOf("a", 1, "all"), applicantOf("b", 2, "all")),
	Entry("is open if the same namespace also opens it", "a b", false, applicantOf("a", 1, "a"),
		applicantOf("a", 1, "all"),
		applicantOf("b", 2, "all")),
	Entry("stays open if it was open first", "a b c", false, applicantOf("a", 2, "a"), applicantOf("b", 1, "all"),
		applicantOf("c", 3, "")),
	Entry("is not opened by one who came later", "a", true, applicantOf("b", 2, "all"),
		edited(applicantOf("a", 1, "a"))),
	Entry("is not opened by one of the same age", "a", true, applicantOf("b", 1, "all"), applicantOf("a", 1, "a")),
	Entry("is not opened by one who came between", "a", true, applicantOf("b", 2, "all"), applicantOf("a", 1, "a"),
		applicantOf("c", 3, "c")),
	Entry("is not opened by an older one that was edited", "a", true, edited(applicantOf("b", 1, "all")),
		applicantOf("a", 2, "a")),
	Entry("does not stay open against the manager's namespace", "manager", true, applicantOf("b", 1, "all"),
		applicantOf("manager", 2, "a")),
	Entry("goes to a namespace with several identities", "a", true, applicantOf("a", 1, "x"), applicantOf("a", 1, "y")),
	Entry("goes to the older of two that reserve it", "a", true, applicantOf("b", 2, "b"), applicantOf("a", 1, "a")),
	Entry("goes to nobody if the older was edited", "", true, edited(applicantOf("b", 1, "b")),
		applicantOf("a", 2, "a")),
	Entry("goes to nobody if they are of one age", "", true, applicantOf("b", 1, "b"), applicantOf("a", 1, "a")),
	Entry("does not go to a newer one that allows the other", "a", true, applicantOf("b", 2, "a b"),
		applicantOf("a", 1, "a")),
	Entry("does not go to a newer one that copies the rule", "a", true, applicantOf("b", 2, "a"),
		applicantOf("a", 1, "a")),
	Entry("goes to all who allow each other", "a b", true, edited(applicantOf("a", 1, "a b")),
		applicantOf("b", 1, "b a")),
	Entry("goes to the manager's namespace before any", "manager", true, applicantOf("a", 1, "a"),
		edited(applicantOf("manager", 2, "b"))),
	Entry("is open if the manager's namespace opens it", "a manager", false, applicantOf("a", 1, "a"),
		applicantOf("manager", 2, "all")),
)

func ownedBy(owners string, reserved, managerLimit bool) reservation {
	return reservation{owners: strings.Fields(owners), reserved: reserved, managerLimit: managerLimit}
}

var _ = DescribeTable("A limit in the manager's namespace", func(stored, want reservation, applicants ...applicant) {
	Expect(stored.updated(applicants, "t", "manager")).To(Equal(want))
},
	Entry("shuts out those who shared the credential", ownedBy("manager t", false, false),
		ownedBy("manager", true, true),
		applicantOf("t", 1, "all"), applicantOf("manager", 2, "a")),
	Entry("shuts out one who had reserved it", ownedBy("t", true, false), ownedBy("manager", true, true),
		applicantOf("t", 1, "t"), applicantOf("manager", 2, "a")),
	Entry("leaves the owners that an administrator names afterwards", ownedBy("a", true, true),
		ownedBy("a", true, true),
		applicantOf("a", 1, "all"), applicantOf("t", 1, "all"), applicantOf("manager", 2, "a")),
	Entry("outlasts its identity", ownedBy("manager", true, true), ownedBy("manager", true, true),
		applicantOf("t", 1, "all")),
	Entry("does nothing beside an open identity there", ownedBy("t", false, false), ownedBy("manager t", false, false),
		applicantOf("manager", 1, "all"), applicantOf("manager", 2, "a")),
	Entry("can be lifted, to be set again", ownedBy("manager", true, true), ownedBy("manager t", false, false),
		applicantOf("manager", 1, "all")),
)

var _ = DescribeTable("A consent as people type it", func(list string, want bool) {
	Expect(listed(map[string]string{infrav1.ConsentAnnotationPrefix + "any": list}, "team-b")).To(Equal(want))
},
	EntryDescription("%q allows team-b: %v"),
	Entry(nil, "team-b", true), Entry(nil, "team-a,team-b", true), Entry(nil, " team-a , team-b, ", true),
	Entry(nil, "team-a; team-b", true), Entry(nil, "team-a\tteam-b", true), Entry(nil, "team-a\r\nteam-b\r\n", true),
	Entry(nil, "- team-a\n- team-b\n", true), Entry(nil, `["team-a","team-b"]`, true), Entry(nil, "“team-b”", true),
	Entry(nil, "\ufeffTeam-B\u00a0", true), Entry(nil, "team-b # until May", true), Entry(nil, " '*'\n", true),
	Entry(nil, "", false), Entry(nil, "true", false), Entry(nil, "team-b2,my-team-b,team", false), Entry(nil,
		"team-*", false),
	Entry(nil, "* team-a", false), Entry(nil, "!team-b", false), Entry(nil, "team-a\n# team-b", false),
)
