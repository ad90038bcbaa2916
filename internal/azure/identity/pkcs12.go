package identity

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/capaz-project/capaz/v2/internal/limits/safepkcs12"
)

var pkcs12Problems = map[safepkcs12.Error]contentError{
	safepkcs12.ErrNotPKCS12:     errNotACertificate,
	safepkcs12.ErrNoKey:         errNoKey,
	safepkcs12.ErrNoCertificate: errNoCertificate,

	safepkcs12.ErrWrongPassword: "holds PKCS#12 that needs another password; " +
		"put that under the key password of a Secret, or export it without one",
	safepkcs12.ErrNoMAC:       "holds PKCS#12 that has a password and no MAC; export it again with OpenSSL, or as PEM",
	safepkcs12.ErrUnsupported: "holds PKCS#12 of an unusual layout or cipher; export it again with OpenSSL, or as PEM",
	safepkcs12.ErrTooLarge:    "holds more than 1 MiB; store only the certificate with its private key",
	safepkcs12.ErrTooSlow: contentError(fmt.Sprintf(
		"holds PKCS#12 whose iterations of key derivation take more than %s; export it with fewer, or as PEM",
		safepkcs12.DefaultTimeLimit)),
}

// parsePKCS12 decodes the content in the turn of the namespace that it comes from.
func (r *Resolver) parsePKCS12(
	ctx context.Context, namespace string, content, password []byte,
) (keys []any, chain []*x509.Certificate, err error) {
	// A password may really end in a space, so the untrimmed one is tried too.
	passwords := slices.Compact([]string{decodeText(password), strings.TrimRight(string(password), "\r\n"), ""})
	contents, err := r.pkcs12.Decode(ctx, namespace, content, passwords...)
	if fault, ok := errors.AsType[safepkcs12.Error](err); ok {
		return nil, nil, pkcs12Problems[fault]
	}
	if err != nil {
		return nil, nil, err
	}
	return []any{contents.Key}, contents.Certificates, nil
}
