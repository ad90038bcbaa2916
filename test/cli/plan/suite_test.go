// Package plan_test checks `capaz plan` and --observe-only against what a manager then does.
package plan_test

import (
	"context"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/capaz-project/capaz/v2/internal/features"
	"github.com/capaz-project/capaz/v2/internal/manager"
	"github.com/capaz-project/capaz/v2/test/harness/env"
	"github.com/capaz-project/capaz/v2/test/harness/fixture"
)

func TestPlan(t *testing.T) {
	RegisterFailHandler(Fail)
	fixture.Defaults()
	RunSpecs(t, "Plan")
}

var (
	ctx   = context.Background()
	suite *fixture.Suite
	// reader may read everything, and write nothing.
	reader env.User
)

var _ = Describe("Given a cluster", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		gates := features.Gates{MachinePool: true, ASOAPI: true}
		suite = fixture.NewSuite(fixture.Setup{Options: manager.Options{Features: gates}})
		reader = fixture.Must(suite.NewUser(ctx, "reader", env.Role{Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
			{
				APIGroups: []string{"authentication.k8s.io", "authorization.k8s.io"},
				Resources: []string{"tokenreviews", "subjectaccessreviews"},
				Verbs:     []string{"create"},
			},
		}}))
	})

	Describe("capaz plan", planSpecs)
	Describe("a dry run", limitSpecs)
	Describe("a dry run's connections", readOnlySpecs)
	// These come last, since they put CAPZ's CRDs in the place of ours.
	Describe("--observe-only", observeSpecs)
})
