package safepkcs12

import (
	"crypto/x509"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"syscall"
	"time"

	"software.sslmate.com/src/go-pkcs12"
)

// subprocessVariable in the environment makes the program decode one file and exit.
const subprocessVariable = "CAPAZ_DECODE_PKCS12"

// The exit codes of the subprocess. Go's runtime uses 2.
const (
	exitOK       = 0
	exitBadInput = 1
	exitTooSlow  = 3
)

// request is the standard input of the subprocess.
type request struct {
	File      []byte
	Passwords []string
	TimeLimit time.Duration
}

// response is its standard output. The key is in PKCS#8, and the certificates are concatenated.
type response struct {
	Key, Certificates []byte
	Error             Error
}

// The subprocess runs before main, so that every program which links this package can serve as its own subprocess.
// It leaves by syscall.Exit, because the race detector delays os.Exit by a second.
func init() {
	if os.Getenv(subprocessVariable) != "" {
		syscall.Exit(serve())
	}
}

func serve() (exitCode int) {
	var req request
	if err := json.NewDecoder(os.Stdin).Decode(&req); err != nil {
		return exitBadInput
	}
	go exitAt(processorTime() + req.TimeLimit)
	if err := json.NewEncoder(os.Stdout).Encode(decode(req.File, req.Passwords)); err != nil {
		return exitBadInput
	}
	return exitOK
}

// exitAt ends the process once it has used that much processor time, whether or not its parent still runs.
func exitAt(limit time.Duration) {
	for range time.Tick(10 * time.Millisecond) {
		if processorTime() > limit {
			syscall.Exit(exitTooSlow)
		}
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for invalid arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func decode(file []byte, passwords []string) (resp response) {
	defer func() {
		// The library panics on some malformed parameters of a cipher.
		if recover() != nil {
			resp = response{Error: ErrUnsupported}
		}
	}()
	fault := ErrWrongPassword
	for _, password := range passwords {
		key, first, others, err := pkcs12.DecodeChain(file, password)
		if err == nil {
			return encode(key, append(others, first))
		}
		switch found := classify(err); found {
		case ErrWrongPassword:
		case ErrNoMAC:
			fault = found // The empty password may still open the file.
		default:
			return response{Error: found}
		}
	}
	return response{Error: fault}
}

func encode(key any, certificates []*x509.Certificate) response {
	der, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return response{Error: ErrUnsupported}
	}
	resp := response{Key: der}
	for _, certificate := range certificates {
		resp.Certificates = append(resp.Certificates, certificate.Raw...)
	}
	return resp
}

// classify reads the text of most errors, because the library has no types for them.
func classify(err error) Error {
	_, unsupported := errors.AsType[pkcs12.NotImplementedError](err)
	switch text := err.Error(); {
	case unsupported:
		return ErrUnsupported
	case strings.Contains(text, "error reading P12 data"):
		return ErrNotPKCS12
	case strings.HasSuffix(text, "no MAC in data"):
		return ErrNoMAC
	case strings.HasSuffix(text, "private key missing"):
		return ErrNoKey
	case strings.HasSuffix(text, "certificate missing"):
		return ErrNoCertificate
	}
	return ErrWrongPassword
}
