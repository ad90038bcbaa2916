package identity_test

import (
	"context"
	"os/exec"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"software.sslmate.com/src/go-pkcs12"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

var _ = Describe("Decoding PKCS#12", func() {
	// decodings counts the waits for a subprocess.
	var decodings int
	resolve := func(ctx context.Context) (*identity.Login, error) {
		ctx = stall.Listen(ctx, func(stall.Server) func() {
			decodings++
			return func() {}
		})
		request := identity.Request{
			Identity: f.key("azure"),
			User:     f.key("cluster"),
			Cloud:    f.cloud,
			Secrets:  f.secrets,
		}
		return f.resolver.Resolve(ctx, request)
	}
	BeforeEach(func() {
		decodings = 0
		f.identity(infrav1.ServicePrincipalCertificate)
	})

	It("happens once for a file that is refused, and again when the Secret changes", func() {
		f.secret("certificate", pkcs12Of(pkcs12.Modern2023, password))
		for range 3 {
			Expect(resolve(ctx)).Error().To(block(infrav1.InvalidCredentialReason, "another password"))
		}
		Expect(decodings).To(Equal(1))

		f.secret("certificate", pkcs12Of(pkcs12.Modern2023, ""))
		login := must(resolve(ctx))
		Expect(login.NewToken(ctx, f.cloud.Audience+"/.default")).To(HaveField("Token", Not(BeEmpty())))
		Expect(resolve(ctx)).To(BeIdenticalTo(login))
		Expect(decodings).To(Equal(2))
	})

	It("is tried again after the caller gave up", func() {
		f.secret("certificate", pkcs12Of(pkcs12.Modern2023, ""))
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		Expect(resolve(cancelled)).Error().To(MatchError(context.Canceled))
		Expect(f.use()).To(Succeed())
	})

	It("ends at the time limit if the file asks for billions of iterations", Label("full"), func() {
		// A file ends in the salt and the iterations of its MAC. The salt gives up two bytes to a larger number.
		file := pkcs12Of(pkcs12.Modern2023, "")
		salt := file[len(file)-22 : len(file)-4]
		Expect(salt).To(HavePrefix("\x04\x10"))
		endless := "\x04\x0e" + salt[2:16] + "\x02\x04\x7f\xff\xff\xff"
		f.secret("certificate", file[:len(file)-22]+endless)
		Expect(resolve(ctx)).Error().To(block(infrav1.InvalidCredentialReason, "iterations", "more than 3s"))
	})
})

var _ = Describe("PKCS#12 that OpenSSL has written", func() {
	export := func(passphrase, options string) {
		GinkgoHelper()
		if _, err := exec.LookPath("openssl"); err != nil {
			Skip("openssl is not installed")
		}
		f.file("pair.pem", own.pem()+unregistered.certPEM())
		args := []string{"pkcs12", "-export", "-in", filepath.Join(f.dir, "pair.pem"), "-passout", "pass:" + passphrase}
		file := must(exec.CommandContext(ctx, "openssl", append(args, strings.Fields(options)...)...).Output())
		f.secret("certificate", string(file), "password", passphrase)
		f.identity(infrav1.ServicePrincipalCertificate)
	}
	const oldCiphers = "-keypbe PBE-SHA1-3DES -certpbe PBE-SHA1-3DES -macalg sha1"

	DescribeTable("signs in", func(passphrase, options string) {
		export(passphrase, options)
		Expect(f.use()).To(Succeed())
	},
		Entry("by default", password, ""),
		Entry("with no password", "", ""),
		Entry("with a password that is not ASCII, and longer than a block", strings.Repeat("pä€", 20), ""),
		Entry("with the ciphers that Windows uses", password, oldCiphers+" -name app -CSP provider -keysig"),
		Entry("with those and no password, as Key Vault does", "", oldCiphers),
		Entry("with open certificates", password, "-certpbe NONE"),
		Entry("with no encryption and no MAC", "", "-certpbe NONE -keypbe NONE -nomac"),
	)

	DescribeTable("is refused with its cause", func(options, cause string) {
		export(password, options)
		Expect(f.use()).To(block(infrav1.InvalidCredentialReason, cause))
	},
		Entry(nil, "-nocerts", "no certificate"),
		Entry(nil, "-nokeys", "no private key"),
		Entry(nil, "-nomac", "a password and no MAC"),
	)
})
