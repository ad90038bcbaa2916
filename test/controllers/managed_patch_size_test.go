package controllers_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

var _ = It("refuses an AKS patch of 60 KB of aliases before it writes to Azure", func() {
	patch := "spec: {a: &a " + strings.Repeat("x", 30_000) + ", b: [" + strings.Repeat("*a,", 10_000) + "]}"
	owner := s.ManagedOwner()
	s.ManagedPool("system", infrav1.PoolModeSystem)
	plane := s.ManagedControlPlane(owner, "spec: {asoManagedClusterPatches: ['"+patch+"']}")
	s.ManagedCluster(owner)

	s.ExpectUnready(plane, infrav1.InvalidSpecReason, "spec.asoManagedClusterPatches[0]", "aliases")
	Expect(azure.Writes(s.Subscription)).To(BeEmpty())
})
