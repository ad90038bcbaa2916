package scaleset_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestScaleSet(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Scale Set")
}
