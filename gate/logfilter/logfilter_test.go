package logfilter_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/go-logr/logr/funcr"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/gate/logfilter"
)

func TestLogFilter(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Log filter")
}

var _ = It("also filters the loggers that are derived from one, and names the caller of a line", func() {
	var lines []string
	all := funcr.New(func(_, line string) { lines = append(lines, line) }, funcr.Options{LogCaller: funcr.All})
	log := logfilter.Without(all, logfilter.Cancelled).WithName("client").WithValues("try", 1)
	log.Error(fmt.Errorf("reading: %w", context.Canceled), "Dropped")
	log.Error(context.DeadlineExceeded, "Kept")
	Expect(lines).To(ConsistOf(And(ContainSubstring("Kept"), ContainSubstring("logfilter_test.go"))))
})

func ExampleWithout() {
	log := funcr.New(func(_, line string) { fmt.Println(line) }, funcr.Options{})
	log = logfilter.Without(log, logfilter.Cancelled)
	log.Error(context.Canceled, "Request failed")
	log.Error(errors.New("no route"), "Request failed")
	// Output: "msg"="Request failed" "error"="no route"
}
