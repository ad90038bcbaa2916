package identity

import (
	"context"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"slices"
	"strings"
)

const pemStart = "-----BEGIN "

// certificate is a key, the certificate that goes with it, and the others that came along.
type certificate struct {
	key   *rsa.PrivateKey
	leaf  *x509.Certificate
	chain []*x509.Certificate
}

// contentError is a fault of a certificate. Its text continues a sentence that names the Secret key or the file.
type contentError string

func (e contentError) Error() string { return string(e) }

const (
	errNotACertificate contentError = "holds neither PEM nor PKCS#12; " +
		"store the certificate with its private key in one of these formats"
	errEncryptedKey  contentError = "holds an encrypted PEM key; store it unencrypted, or use PKCS#12 with its password"
	errDamagedPEM    contentError = "holds a PEM certificate or key that is damaged; export it again"
	errNoKey         contentError = "holds no private key; store it together with the certificate"
	errNoCertificate contentError = "holds no certificate; store it together with the private key"
	errNotRSA        contentError = "holds a key that is not RSA, which Entra requires; make a new certificate"
	errKeyMismatch   contentError = "holds a private key that belongs to none of its certificates; " +
		"store a matching pair"
)

// parseCertificate reads PEM or PKCS#12, or either in base64 as Key Vault gives them out.
func (r *Resolver) parseCertificate(ctx context.Context, raw rawCredential) (certificate, error) {
	content := raw.content
	if decoded, err := base64.StdEncoding.DecodeString(decodeText(content)); err == nil {
		content = decoded
	}
	var keys []any
	var chain []*x509.Certificate
	var err error
	if text := decodeText(content); strings.Contains(text, pemStart) {
		keys, chain, err = parsePEM(text)
	} else {
		keys, chain, err = r.parsePKCS12(ctx, raw.namespace, content, raw.password)
	}
	if err != nil {
		return certificate{}, err
	}
	return pair(keys, chain)
}

func parsePEM(text string) (keys []any, chain []*x509.Certificate, err error) {
	// Pasting and concatenating leave indentation, stray line ends and marks, and blocks that share a line.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", pemStart, "\n"+pemStart).Replace(text)
	var tidy []byte
	for line := range strings.Lines(text) {
		tidy = append(tidy, trim(line)+"\n"...)
	}
	for block, rest := pem.Decode(tidy); block != nil; block, rest = pem.Decode(rest) {
		switch {
		case block.Type == "ENCRYPTED PRIVATE KEY", block.Headers["DEK-Info"] != "":
			return nil, nil, errEncryptedKey
		case block.Type == "CERTIFICATE":
			parsed, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, nil, errDamagedPEM
			}
			chain = append(chain, parsed)
		case strings.HasSuffix(block.Type, "PRIVATE KEY"):
			key, err := parseKey(block.Bytes)
			if err != nil {
				return nil, nil, errDamagedPEM
			}
			keys = append(keys, key)
		}
	}
	if len(keys)+len(chain) == 0 {
		return nil, nil, errDamagedPEM
	}
	return keys, chain, nil
}

// parseKey tries each format, because tools disagree on the labels of PEM blocks.
func parseKey(der []byte) (any, error) {
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return x509.ParsePKCS8PrivateKey(der)
}

// pair finds the certificate that has its key. Of several, it takes the one that lasts longest.
func pair(keys []any, chain []*x509.Certificate) (certificate, error) {
	switch {
	case len(keys) == 0:
		return certificate{}, errNoKey
	case len(chain) == 0:
		return certificate{}, errNoCertificate
	}
	var best certificate
	failure := errNotRSA
	for _, candidate := range keys {
		key, isRSA := candidate.(*rsa.PrivateKey)
		if !isRSA {
			continue
		}
		failure = errKeyMismatch
		for _, c := range chain {
			if key.PublicKey.Equal(c.PublicKey) && (best.leaf == nil || c.NotAfter.After(best.leaf.NotAfter)) {
				best = certificate{key: key, leaf: c}
			}
		}
	}
	if best.leaf == nil {
		return certificate{}, failure
	}
	issuers := slices.DeleteFunc(chain, func(c *x509.Certificate) bool { return best.key.PublicKey.Equal(c.PublicKey) })
	best.chain = append([]*x509.Certificate{best.leaf}, issuers...)
	return best, nil
}
