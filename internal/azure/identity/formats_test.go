package identity_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"strings"
	"unicode/utf16"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"software.sslmate.com/src/go-pkcs12"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/test/azuresim"
)

func inUTF16(order binary.ByteOrder) func(string) string {
	return func(text string) string {
		return string(must(binary.Append(nil, order, utf16.Encode([]rune("\ufeff"+text+"\r\n")))))
	}
}

func pkcs12Of(encoder *pkcs12.Encoder, passphrase string) string {
	return string(
		must(encoder.Encode(own.key, own.certificate, []*x509.Certificate{unregistered.certificate}, passphrase)))
}

var _ = Describe("A credential as people save it", func() {
	DescribeTable("signs in", func(save func(string) string) {
		ids := func(s *spec) {
			if saved := save(f.clientID); strings.Contains(saved, f.clientID) { // A manifest cannot hold UTF-16.
				s.ClientID = saved
				s.TenantID = save(azuresim.TenantID)
			}
		}
		f.secret("clientSecret", save(password), "certificate", save(own.pem()))
		f.identity(infrav1.ServicePrincipal, ids)
		Expect(f.use()).To(Succeed())
		Expect(f.resolve()).To(And(HaveField("ClientSecret()", password), HaveField("ClientID", f.clientID),
			HaveField("TenantID", azuresim.TenantID)))

		f.identity(infrav1.ServicePrincipalCertificate, ids)
		Expect(f.use()).To(Succeed())

		f.file("token", save(password+"-token"))
		f.identity(infrav1.WorkloadIdentity, ids)
		Expect(f.use()).To(Succeed())
		Expect(f.azure.SignIns(f.clientID)).To(HaveLen(3))
	},
		Entry("with a newline at the end", func(s string) string { return s + "\n" }),
		Entry("with CRLF", func(s string) string { return strings.ReplaceAll(s+"\n", "\n", "\r\n") }),
		Entry("with a byte order mark", func(s string) string { return "\ufeff" + s }),
		Entry("indented", func(s string) string { return "  " + strings.ReplaceAll(s, "\n", " \n  ") }),
		Entry("copied from a web page", func(s string) string { return "\u200b" + s + "\u00a0" }),
		Entry("in UTF-16, little end first", inUTF16(binary.LittleEndian)),
		Entry("in UTF-16, big end first", inUTF16(binary.BigEndian)),
		Entry("in UTF-16, with a shell's newline", func(s string) string {
			return inUTF16(binary.LittleEndian)(s) + "\n"
		}),
	)

	DescribeTable("signs in with a certificate under either key", func(content func() string, passphrase string) {
		f.identity(infrav1.ServicePrincipalCertificate)
		for _, key := range []string{"certificate", "clientSecret"} {
			f.secret(key, content(), "password", passphrase)
			Expect(f.use()).To(Succeed())
		}
	},
		Entry("key first", func() string { return own.keyPEM() + own.certPEM() }, ""),
		Entry("PKCS#1, after the issuer", func() string {
			return unregistered.certPEM() + own.certPEM() + pemOf("RSA PRIVATE KEY",
				x509.MarshalPKCS1PrivateKey(own.key.(*rsa.PrivateKey)))
		}, ""),
		Entry("with openssl's notes", func() string { return "Bag Attributes\n    localKeyID: 01\n" + own.pem() }, ""),
		Entry("joined without a newline", func() string { return strings.TrimSpace(own.certPEM()) + own.keyPEM() }, ""),
		Entry("PEM with a password that it does not need", own.pem, password),
		Entry("PKCS#12 of OpenSSL 3", func() string { return pkcs12Of(pkcs12.Modern2023, password) }, password+"\r\n"),
		Entry("PKCS#12 of Windows", func() string { return pkcs12Of(pkcs12.LegacyDES, password+" ") }, password+" "),
		Entry("PKCS#12 of OpenSSL 1, with no password", func() string { return pkcs12Of(pkcs12.LegacyRC2, "") }, ""),
		Entry("PKCS#12 with a newline at the end", func() string { return pkcs12Of(pkcs12.Modern2023, "") + "\n" }, ""),
		Entry("PKCS#12 in base64", func() string {
			return base64.StdEncoding.EncodeToString([]byte(pkcs12Of(pkcs12.Modern2023, ""))) + "\n"
		}, ""),
	)

	DescribeTable("is refused with its cause", func(kind infrav1.IdentityType, content func() string, cause string) {
		f.secret("clientSecret", content(), "password", "wrong")
		f.identity(kind)
		Expect(f.use()).To(block(infrav1.InvalidCredentialReason,
			"key clientSecret of Secret "+f.key("credential").String(), cause))
	},
		func(_ infrav1.IdentityType, _ func() string, cause string) string { return cause },
		Entry(nil, infrav1.ServicePrincipal, func() string { return "\n" }, "is empty"),
		Entry(nil, infrav1.ServicePrincipal, func() string { return "app\n" + password }, "several lines"),
		Entry(nil, infrav1.ServicePrincipal, func() string { return password + "\xff" }, "binary data"),
		Entry(nil, infrav1.ServicePrincipal, own.pem, "type ServicePrincipalCertificate"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string { return password }, "neither PEM nor PKCS#12"),
		Entry(nil, infrav1.ServicePrincipalCertificate, own.certPEM, "no private key"),
		Entry(nil, infrav1.ServicePrincipalCertificate, own.keyPEM, "no certificate"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string { return own.pem()[:200] }, "damaged"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string {
			return own.certPEM() + unregistered.keyPEM()
		}, "matching pair"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string { return pkcs12Of(pkcs12.Modern2023, password) },
			"another password"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string {
			return own.certPEM() + pemOf("ENCRYPTED PRIVATE KEY", []byte("x"))
		}, "encrypted"),
		Entry(nil, infrav1.ServicePrincipalCertificate, func() string {
			return new(certify(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)))).pem()
		}, "not RSA"),
	)

	It("names the Secret, the key expected and the keys found", func() {
		f.secret("client-secret", password, "clientID", "a")
		f.identity(infrav1.ServicePrincipal)
		Expect(f.use()).To(block(infrav1.CredentialNotFoundReason,
			"Secret "+f.key("credential").String()+" has no key clientSecret (keys found: client-secret, clientID)"))
	})

	DescribeTable("in a credentials file is refused without being quoted", func(content, cause string) {
		f.identity(infrav1.UserAssignedIdentityCredential, func(s *spec) {
			s.UserAssignedIdentityCredentialsPath = f.file("msi.json", content)
		})
		Expect(f.use()).To(block(infrav1.InvalidCredentialReason, "msi.json", cause))
	},
		Entry(nil, password, "is not the JSON"),
		Entry(nil, `{"client_secret":"MARKED"}`, "lacks client_id"),
		Entry(nil, `{"client_id":"a","tenant_id":"b","client_secret":"MARKED"}`, "neither PEM nor PKCS#12"),
		Entry(nil,
			`{"client_id":"a","tenant_id":"b","client_secret":"MARKED","authentication_endpoint":"http://localhost"}`,
			"no https address"),
	)
})
