package arm

import (
	"net/http"
	"net/http/httptest"
	"net/url"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A proxy", func() {
	DescribeTable("is bypassed only for link-local addresses",
		func(host string, bypassed bool) { Expect(isLinkLocal(host)).To(Equal(bypassed)) },
		Entry("the metadata service", "169.254.169.254", true),
		Entry("Resource Manager", "management.azure.com", false),
		Entry("a private address", "10.0.0.4", false),
		Entry("a name that begins like one", "169.254.169.254.example.com", false),
	)

	It("is named when it refuses, without its password", func() {
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(http.StatusProxyAuthRequired)
		}))
		DeferCleanup(proxy.Close)
		address := proxy.Listener.Addr().String()
		client := NewConnector(Options{}).http
		client.Transport.(*http.Transport).Proxy = http.ProxyURL(
			&url.URL{Scheme: "http", Host: address, User: url.UserPassword("me", "hunter2")})

		_, err := client.Get("https://azure.invalid")

		Expect(err).To(HaveOccurred())
		Expect(Unanswered("azure.invalid", err).Message).To(HavePrefix("azure.invalid did not answer: " +
			"the proxy at " + address + " refused the connection with 407 Proxy Authentication Required"))
	})
})
