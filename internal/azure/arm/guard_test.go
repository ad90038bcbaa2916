package arm_test

import (
	"context"
	"errors"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

// slowCredential lets something happen while a token is fetched.
type slowCredential struct {
	azcore.TokenCredential
	meanwhile func()
}

func (c slowCredential) GetToken(ctx context.Context, o policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.meanwhile()
	return c.TokenCredential.GetToken(ctx, o)
}

var _ = Describe("A fence", func() {
	errClosed := errors.New("closed")
	body := []byte(`{"location":"westus2"}`)
	var verdict error
	var connector *arm.Connector
	BeforeEach(func() {
		verdict = nil
		fence := func() error { return verdict }
		connector = arm.NewConnector(arm.Options{Transport: azure, Clock: clock, Fence: fence})
	})

	It("stops every write with its own error, and no read, for as long as it is closed", func() {
		c := connector.Client(arm.Public, azure.Credential(azuresim.ClientID))
		verdict = errClosed
		Expect([]error{
			failure(c.Put(ctx, group, body, arm.Live{})),
			failure(c.Patch(ctx, group, body, arm.Live{})),
			failure(c.PatchTags(ctx, group, arm.MergeTags, nil)),
			failure(c.Post(ctx, vm, "restart", nil)),
			failure(c.Delete(ctx, group)),
		}).To(HaveEach(BeIdenticalTo(errClosed)))
		Expect(must(c.Get(ctx, group)).Exists()).To(BeTrue())
		Expect(azure.Requests("")).To(HaveExactElements(HaveField("Method", "GET")))

		verdict = nil
		Expect(failure(c.Delete(ctx, group))).To(Succeed())
	})

	It("stops a write if it closes during the wait for a token", func() {
		credential := slowCredential{azure.Credential(azuresim.ClientID), func() { verdict = errClosed }}
		Expect(failure(connector.Client(arm.Public, credential).Delete(ctx, group))).To(MatchError(errClosed))
		Expect(azure.Requests("")).To(BeEmpty())
	})

	DescribeTable("stops a write if it closes during the wait for a connection", func(http2 bool) {
		var arrived, connected atomic.Bool
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
			arrived.Store(true)
		}))
		server.EnableHTTP2 = http2
		server.Config.ErrorLog = log.New(GinkgoWriter, "", 0)
		server.StartTLS()
		defer server.Close()
		transport := server.Client().Transport.(*http.Transport)
		transport.TLSClientConfig.ServerName = "example.com" // The test server's certificate has this name.
		transport.DialContext = func(ctx context.Context, network, _ string) (net.Conn, error) {
			connected.Store(true)
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		}
		connector = arm.NewConnector(arm.Options{Transport: transport, Fence: func() error {
			if connected.Load() {
				return errClosed
			}
			return nil
		}})

		c := connector.Client(arm.Public, azure.Credential(azuresim.ClientID))
		Expect(failure(c.Delete(ctx, group))).To(MatchError(errClosed))
		server.Close() // This waits for any request that is being served.
		Expect(arrived.Load()).To(BeFalse())
	},
		Entry("over HTTP/1.1", false), Entry("over HTTP/2", true),
	)
})
