package arm_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/klog/v2"
	clocks "k8s.io/utils/clock/testing"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func TestARM(t *testing.T) {
	RegisterFailHandler(Fail)
	klog.SetLogger(GinkgoLogr)
	RunSpecs(t, "Resource Manager client")
}

var (
	ctx   = context.Background()
	group = arm.GroupID(azuresim.SubscriptionID, "demo")
	vm    = group.Child(arm.VMs, "demo-0")

	clock  *clocks.FakeClock
	azure  *azuresim.Simulator
	client *arm.Client
)

var _ = BeforeEach(func() {
	clock = clocks.NewFakeClock(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC))
	azure = azuresim.New(azuresim.Options{Clock: clock})
	client = clientOver(azure)
	Expect(azure.Seed(azuresim.Resource{"id": group.String()})).To(Succeed())
})

func clientOver(transport http.RoundTripper) *arm.Client {
	return arm.NewConnector(arm.Options{Transport: transport, Clock: clock, Version: "v2.0.0"}).Client(arm.Public,
		azure.Credential(azuresim.ClientID))
}

// canned is a Resource Manager that gives one answer to everything, and notes the URLs it is asked for.
type canned struct {
	status int
	header http.Header
	body   string
	urls   []string
}

func (c *canned) RoundTrip(r *http.Request) (*http.Response, error) {
	c.urls = append(c.urls, r.URL.String())
	return &http.Response{
		StatusCode: c.status,
		Header:     c.header,
		Body:       io.NopCloser(strings.NewReader(c.body)),
		Request:    r,
	}, nil
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

// failure drops the receipt of a write, which may hold a correlation ID even beside an error.
func failure(_ arm.Receipt, err error) error { return err }
