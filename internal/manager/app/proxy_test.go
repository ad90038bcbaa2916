package app

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = DescribeTableSubtree("The proxy in", func(name string) {
	prepare := func(value string) error {
		GinkgoT().Setenv("HTTPS_PROXY", " ")
		GinkgoT().Setenv("https_proxy", "")
		GinkgoT().Setenv(name, value)
		return prepareProxy()
	}

	DescribeTable("is taken, with or without space around it",
		func(value string) {
			Expect(prepare(value)).To(Succeed())
			Expect(prepare(" " + value + "\n")).To(Succeed())
			Expect(os.Getenv("HTTPS_PROXY") + os.Getenv("https_proxy")).To(Equal(value))
		},
		Entry(nil, ""),
		Entry(nil, "proxy:3128"),
		Entry(nil, "http://[fd00::1]:3128/"),
		Entry(nil, "me:hunter2@proxy:3128"),
		Entry(nil, "https://me:hunter%2F2@proxy"),
	)

	DescribeTable("is refused, and not quoted",
		func(value string) {
			Expect(prepare(value)).To(MatchError(And(HavePrefix(name), Not(ContainSubstring("hunter")))))
		},
		Entry(nil, "http://me:hunter/2@proxy:3128"),
		Entry(nil, "http://me:12#hunter@proxy:3128"),
		Entry(nil, "http://me:1@2?hunter@proxy:3128"),
		Entry(nil, "http://me:hunter%@proxy:3128"),
		Entry(nil, "http://me:hunter 2@proxy:3128"),
		Entry(nil, "http://"),
	)
}, Entry(nil, "HTTPS_PROXY"), Entry(nil, "https_proxy"))
