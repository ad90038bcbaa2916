package logging

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestLogging(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Logging")
}

var _ = It("does not log what a clean stop does to the lease as an error, and logs all else", func() {
	const late = "error received after stop sequence was engaged"
	var lines []string
	log := WithQuietStop(funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{}))

	log.Error(errors.New("leader election lost"), late)
	log.WithName("leaderelection").WithValues("lock", "a").Error(fmt.Errorf("get: %w", context.Canceled),
		"Error retrieving lease lock")
	log.Error(errors.New("port in use"), late)
	log.Error(errors.New("leader election lost"), "Exiting")
	Expect(lines).To(HaveExactElements(ContainSubstring("port in use"), ContainSubstring("Exiting")))
})
