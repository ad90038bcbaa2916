package diagnostics

import (
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"
	"strings"

	cliflag "k8s.io/component-base/cli/flag"
)

// TLSVersion is a flag value such as "VersionTLS12".
type TLSVersion uint16

// Set implements pflag.Value. An empty name means TLS 1.2.
func (v *TLSVersion) Set(name string) error {
	version, err := cliflag.TLSVersion(name)
	if err != nil {
		return errors.New("use VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13")
	}
	*v = TLSVersion(version)
	return nil
}

func (v *TLSVersion) String() string {
	for _, name := range cliflag.TLSPossibleVersions() {
		if version, _ := cliflag.TLSVersion(name); TLSVersion(version) == *v {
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
	for _, name := range items(names) {
		suites, err := cliflag.TLSCipherSuites([]string{name})
		if err != nil {
			return fmt.Errorf(
				"unknown cipher suite %q: use Go's names, such as TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", name)
		}
		*c = append(*c, suites...)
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
		number, _ := strconv.ParseInt(id, 10, 32) // Text that is no number gives 0, which is no curve.
		curves, err := cliflag.TLSCurvePreferences([]int32{int32(number)})
		if err != nil {
			return fmt.Errorf("unknown curve %q: use numeric IDs, such as %d for X25519", id, tls.X25519)
		}
		*c = append(*c, curves...)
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
