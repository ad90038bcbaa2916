package diagnostics

import (
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// TLSVersion is a flag value such as "VersionTLS12".
type TLSVersion uint16

var tlsVersions = map[string]TLSVersion{
	"VersionTLS10": tls.VersionTLS10,
	"VersionTLS11": tls.VersionTLS11,
	"VersionTLS12": tls.VersionTLS12,
	"VersionTLS13": tls.VersionTLS13,
}

// Set implements pflag.Value. An empty name means the default.
func (v *TLSVersion) Set(name string) error {
	if name == "" {
		return nil
	}
	version, ok := tlsVersions[name]
	if !ok {
		return errors.New("use VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13")
	}
	*v = version
	return nil
}

func (v *TLSVersion) String() string {
	for name, version := range tlsVersions {
		if version == *v {
			return name
		}
	}
	return ""
}

// Type implements pflag.Value.
func (*TLSVersion) Type() string { return "version" }

// CipherSuites is a flag value of Go's cipher suite names, separated by commas.
type CipherSuites []uint16

// Set implements pflag.Value.
func (c *CipherSuites) Set(names string) error {
	known := append(tls.CipherSuites(), tls.InsecureCipherSuites()...)
	for _, name := range items(names) {
		// Kubernetes also accepts the names of the ChaCha20 suites without their hash.
		if strings.HasSuffix(name, "_CHACHA20_POLY1305") {
			name += "_SHA256"
		}
		i := slices.IndexFunc(known, func(suite *tls.CipherSuite) bool { return suite.Name == name })
		if i < 0 {
			return fmt.Errorf(
				"unknown cipher suite %q: use Go's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", name)
		}
		*c = append(*c, known[i].ID)
	}
	return nil
}

func (c *CipherSuites) String() string { return join(*c, tls.CipherSuiteName) }

// Type implements pflag.Value.
func (*CipherSuites) Type() string { return "names" }

// Curves is a flag value of numeric key exchange IDs, separated by commas.
type Curves []tls.CurveID

// Set implements pflag.Value.
func (c *Curves) Set(ids string) error {
	for _, id := range items(ids) {
		number, err := strconv.ParseUint(id, 10, 16)
		curve := tls.CurveID(number)
		// crypto/tls has no list of its curves, but it names only those that it supports.
		if err != nil || strings.HasPrefix(curve.String(), "CurveID(") {
			return fmt.Errorf("unknown curve %q: use numeric IDs, such as %d for X25519", id, tls.X25519)
		}
		*c = append(*c, curve)
	}
	return nil
}

func (c *Curves) String() string {
	return join(*c, func(curve tls.CurveID) string { return strconv.Itoa(int(curve)) })
}

// Type implements pflag.Value.
func (*Curves) Type() string { return "ids" }

func items(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
}

func join[T any](values []T, format func(T) string) string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = format(value)
	}
	return strings.Join(names, ",")
}
