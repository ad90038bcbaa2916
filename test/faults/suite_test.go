// Package faults_test runs the real controllers through crashes and faults, on the virtual clock of package virtual.
// CAPAZ_SEEDS sets how many seeds the random test runs, and CAPAZ_SEED picks one.
package faults_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/test/harness/azurerole"
)

func TestFaults(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Crashes and faults")
}

var audit azurerole.Audit

var _ = AfterSuite(func() { Expect(audit.Check()).To(Succeed()) })
