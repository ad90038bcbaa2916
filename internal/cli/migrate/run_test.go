package migrate_test

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/cli/migrate"
)

func TestMigrate(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Migrate")
}

var _ = Describe("A session", func() {
	var taken []string
	BeforeEach(func() { taken = nil })

	// step has one action, and returns err from its plan.
	step := func(name string, err error) migrate.Step {
		action := migrate.Action{What: "do " + name, Do: func(context.Context) error {
			taken = append(taken, name)
			return nil
		}}
		return migrate.Step{Name: name, Plan: func(context.Context) ([]migrate.Action, error) {
			return []migrate.Action{action}, err
		}}
	}
	stops := migrate.Stops{{Problem: "it is raining", Remedy: "wait"}}

	DescribeTable("with three steps", func(ctx SpecContext, apply bool, second error, wantTaken, wantStates string) {
		session := &migrate.Session{Apply: apply, Progress: io.Discard}
		report, err := session.Run(ctx, []migrate.Step{step("a", nil), step("b", second), step("c", nil)})
		var states []string
		for _, s := range report.Steps {
			states = append(states, string(s.State))
		}
		Expect(strings.Join(states, " ")).To(Equal(wantStates))
		Expect(strings.Join(taken, " ")).To(Equal(wantTaken))
		Expect(err != nil).To(Equal(strings.Contains(wantStates, "failed")))
	},
		Entry("only lists them without Apply", false, nil, "", "pending pending pending"),
		Entry("lists those after a stop too", false, stops, "", "pending stopped pending"),
		Entry("takes them in order", true, nil, "a b c", "done done done"),
		Entry("takes no action of a step that stops", true, stops, "a", "done stopped pending"),
		Entry("ends at a failure", true, errors.New("no answer"), "a", "done failed pending"),
	)

	It("stops with what is left when a wait runs out of time", func(ctx SpecContext) {
		session := &migrate.Session{Timeout: time.Millisecond}
		wait := session.Await("it is dry", "wait longer", func(context.Context) ([]string, error) {
			return []string{"the roof"}, nil
		})
		Expect(wait.Do(ctx)).To(Equal(migrate.Stops{
			{Problem: "waited 1ms until it is dry; left: the roof", Remedy: "wait longer"},
		}))
	})
})

var _ = DescribeTable("A word for a shell", func(word, quoted string) {
	Expect(migrate.Quote(word)).To(Equal(quoted))
},
	Entry("stays bare if it is plain", "Cluster/team/a-1.b", "Cluster/team/a-1.b"),
	Entry("is quoted if it is empty", "", "''"),
	Entry("is quoted for a special character in its middle", "a;b", "'a;b'"),
	Entry("keeps its own quotes", "it's", `'it'\''s'`),
)
