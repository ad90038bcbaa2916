package safepkcs12_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/asn1"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/capaz-project/capaz/v2/internal/limits/safepkcs12"
	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

func TestSafePKCS12(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Safe PKCS#12")
}

const endless = math.MaxInt

var (
	key         = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	certificate *x509.Certificate
)

var _ = BeforeSuite(func() {
	template := &x509.Certificate{}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	certificate = must(x509.ParseCertificate(der))
})

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}

func soundFile() []byte { return must(pkcs12.Modern2023.Encode(key, certificate, nil, "right")) }

func endlessFile() []byte {
	return fileOf(encryptedSafe(newCipher(1), certificateBag()), plainSafe(keyBag(newCipher(endless))))
}

var _ = Describe("A decoder", func() {
	decode := func(file []byte, passwords ...string) (safepkcs12.Contents, error) {
		return safepkcs12.NewDecoder(safepkcs12.DefaultTimeLimit).Decode(context.Background(), "a", file, passwords...)
	}

	It("opens a file with the password that fits, and ignores a newline after it", func() {
		Expect(decode(append(soundFile(), '\n'), "wrong", "right")).To(And(
			HaveField("Key", key), HaveField("Certificates", ConsistOf(HaveField("Raw", certificate.Raw)))))
	})

	It("opens a file that has no MAC with the empty password, and its key among the encrypted certificates", func() {
		file := fileOf(encryptedSafe(newCipher(1), keyBag(newCipher(1)), certificateBag()))
		Expect(decode(file, "unneeded", "")).To(HaveField("Key", key))
	})

	It("gives a file that needs more than the first try the whole limit", func() {
		file := must(pkcs12.Modern2023.WithIterations(150_000).Encode(key, certificate, nil, ""))
		Expect(decode(file, "")).To(HaveField("Key", key))
	})

	DescribeTable("names the fault of", func(file func() []byte, fault safepkcs12.Error) {
		Expect(decode(file(), "")).Error().To(MatchError(fault))
	},
		Entry("text", func() []byte { return []byte("text") }, safepkcs12.ErrNotPKCS12),
		Entry("a bare certificate", func() []byte { return certificate.Raw }, safepkcs12.ErrNotPKCS12),
		Entry("a large file", func() []byte { return make([]byte, safepkcs12.MaxSize+1) }, safepkcs12.ErrTooLarge),
		Entry("a file with another password", soundFile, safepkcs12.ErrWrongPassword),
		Entry("a file with no key", func() []byte { return fileOf(plainSafe(certificateBag())) }, safepkcs12.ErrNoKey),
		Entry("a file with no certificate", func() []byte {
			return fileOf(plainSafe(keyBag(newCipher(1))))
		}, safepkcs12.ErrNoCertificate),
		Entry("a file with three safes", func() []byte {
			return fileOf(plainSafe(certificateBag()), plainSafe(certificateBag()), plainSafe(certificateBag()))
		}, safepkcs12.ErrUnsupported),
	)

	DescribeTable("stops at its time limit if a file asks for endless hashing", func(file func() []byte) {
		decoder := safepkcs12.NewDecoder(30 * time.Millisecond)
		Expect(decoder.Decode(context.Background(), "a", file(), "")).Error().To(MatchError(safepkcs12.ErrTooSlow))
	},
		Entry("for its key", endlessFile),
		Entry("for its certificates, under an old cipher", func() []byte {
			return fileOf(encryptedSafe(oldCipher(endless), certificateBag()), plainSafe(keyBag(newCipher(1))))
		}),
		Entry("for a key that is hidden among its certificates", func() []byte {
			return fileOf(encryptedSafe(newCipher(1), keyBag(newCipher(endless)), certificateBag()))
		}),
		Entry("for a hidden key in front of a harmless one", func() []byte {
			hidden := encryptedSafe(newCipher(1), keyBag(newCipher(endless)), certificateBag())
			return fileOf(hidden, plainSafe(keyBag(newCipher(1))))
		}),
		Entry("for its MAC", func() []byte {
			sha1 := asn1.ObjectIdentifier{1, 3, 14, 3, 2, 26}
			mac := sequence(sequence(sequence(sha1), salt), salt, endless)
			return sequence(3, plainSafe(plainSafe(certificateBag(), keyBag(newCipher(1)))), mac).FullBytes
		}),
	)

	It("decodes a sound file while other tenants' endless ones wait, and stops those when they are cancelled", func() {
		decoder := safepkcs12.NewDecoder(safepkcs12.DefaultTimeLimit)
		ctx, cancel := context.WithCancel(context.Background())
		defer cancel()
		var waiting atomic.Int32
		ctx = stall.Listen(ctx, func(stall.Server) func() {
			waiting.Add(1)
			return func() { waiting.Add(-1) }
		})

		errs := make([]error, 40)
		var decoding sync.WaitGroup
		for i := range errs {
			tenant := []string{"a", "b"}[i%2]
			file := endlessFile()
			decoding.Go(func() { _, errs[i] = decoder.Decode(ctx, tenant, file, "") })
		}
		Eventually(waiting.Load).Should(BeEquivalentTo(len(errs)))

		Expect(decoder.Decode(context.Background(), "c", soundFile(), "right")).To(HaveField("Key", key))
		cancel()
		decoding.Wait()
		Expect(errs).To(HaveEach(MatchError(context.Canceled)))
	})
})
