package identity_test

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/identity"
)

var _ = Describe("Confinement", func() {
	It("refuses a Secret in another namespace despite its consent, when asked to", func() {
		f.secret("clientSecret", password)
		annotate(f.key("credential"), infrav1.ConsentAnnotationPrefix+"all", "*")
		f.identity(infrav1.ServicePrincipal)
		original := f.namespace
		f.namespace = f.newNamespace("tenant")
		object := f.identity(infrav1.ServicePrincipal, func(s *spec) { s.ClientSecret.Namespace = original })
		Expect(f.use()).To(Succeed())

		f.configure(func(o *identity.Options) { o.ConfineSecrets = true })
		Expect(f.use()).To(block(infrav1.CredentialNotAllowedReason, "--confine-identity-secrets",
			"move it to namespace "+f.namespace))
		_, usable := f.resolver.SecretOf(object)
		Expect(usable).To(BeFalse())

		f.namespace = original
		Expect(f.use()).To(Succeed())
	})

	Context("of files", func() {
		use := func(path string) error {
			f.identity(infrav1.ServicePrincipalCertificate, certPath(f.dir+"/"+path))
			return f.use()
		}
		BeforeEach(func() {
			f.file("certs/..2026/cert.pem", own.pem())
			f.file("certs/large.pem", own.pem()+strings.Repeat("\n", 1<<20))
			outside := f.file("certs-other/cert.pem", own.pem())
			for link, target := range map[string]string{
				"certs/..data": "..2026", "certs/cert.pem": "..data/cert.pem", // as the kubelet mounts a Secret
				"certs/up.pem":       "../certs-other/cert.pem",
				"certs/absolute.pem": outside,
				"certs/folder":       "../certs-other",
			} {
				Expect(os.Symlink(target, filepath.Join(f.dir, link))).To(Succeed())
			}
			Expect(syscall.Mkfifo(filepath.Join(f.dir, "certs/pipe"), 0o600)).To(Succeed())
			f.configure(func(o *identity.Options) { o.CredentialDirs = []string{f.dir + "/unused", f.dir + "/certs/"} })
		})

		It("reads a mounted Secret, and leaves the manager's own token alone", func() {
			Expect(use("certs/cert.pem")).To(Succeed())
			f.identity(infrav1.WorkloadIdentity)
			Expect(f.use()).To(Succeed())
		})

		It("refuses every path that leads outside", func() {
			for _, path := range []string{
				"certs-other/cert.pem", "certs-other/missing.pem", "certs/../certs-other/cert.pem",
				"certs/up.pem", "certs/absolute.pem", "certs/folder/cert.pem",
			} {
				Expect(use(path)).To(block(infrav1.CredentialNotAllowedReason, "--credential-dirs", "spec.certPath"),
					path)
			}
		})

		It("refuses what is missing, too large or no file", func() {
			Expect(use("certs/missing.pem")).
				To(block(infrav1.CredentialNotFoundReason, "missing.pem does not exist", "spec.certPath"))
			Expect(use("certs/large.pem")).To(block(infrav1.InvalidCredentialReason, "larger than 1 MiB"))
			Expect(use("certs/pipe")).To(block(infrav1.InvalidCredentialReason, "not a regular file"))
			Expect(use("certs")).To(block(infrav1.InvalidCredentialReason, "not a regular file"))
		})
	})
})
