// Package safepkcs12 decodes PKCS#12 files that users bring, under a limit of size and of processor time.
//
// A file says how many rounds of hashing turn its password into keys, and it can hide such a number in an encrypted
// part. go-pkcs12 runs all rounds and cannot be cancelled, and Go cannot stop a goroutine. So each file is decoded in
// a subprocess, which is this program started again, and which exits when its time is used up.
package safepkcs12

import (
	"bytes"
	"context"
	"crypto/x509"
	"encoding/asn1"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/capaz-project/capaz/v2/internal/limits/stall"
)

const (
	// MaxSize is the size of the largest file, which is also the most that a Secret can hold.
	MaxSize = 1 << 20
	// DefaultTimeLimit is enough for a million iterations. OpenSSL and Windows write about 2,000, and NSS 600,000.
	DefaultTimeLimit = 3 * time.Second
	// firstTryDivisor gives the part of the time limit that the first try at a file gets.
	firstTryDivisor = 30
)

// Error is a fault of the file, so decoding the same file again gives the same error.
type Error string

func (e Error) Error() string { return string(e) }

// The faults that a file can have.
const (
	ErrNotPKCS12     Error = "the data is not PKCS#12"
	ErrTooLarge      Error = "the file is larger than 1 MiB"
	ErrTooSlow       Error = "decoding the file takes too long"
	ErrUnsupported   Error = "the file has a layout or cipher that is not supported"
	ErrWrongPassword Error = "the file needs another password"
	ErrNoMAC         Error = "the file has a password and no MAC"
	ErrNoKey         Error = "the file has no private key"
	ErrNoCertificate Error = "the file has no certificate"
)

// Contents is what a file holds.
type Contents struct {
	Key          any
	Certificates []*x509.Certificate
}

// Decoder runs at most two subprocesses at once. It is safe for concurrent use.
//
// Each file gets a short first try, which is enough for any ordinary file, and only then the whole time limit. The two
// tries wait in separate queues, so an ordinary file never waits while another uses up the limit. Each tenant has one
// file in the queues at a time, so it cannot fill them.
type Decoder struct {
	firstTry, secondTry queue

	mu      sync.Mutex
	tenants map[string]*semaphore.Weighted
}

// queue runs one subprocess at a time, in the order of arrival.
type queue struct {
	turn      *semaphore.Weighted
	timeLimit time.Duration
}

// NewDecoder gives each file that much processor time. The limit is not on the wall clock, so a busy machine does not
// refuse a sound file.
func NewDecoder(timeLimit time.Duration) *Decoder {
	return &Decoder{
		firstTry:  queue{semaphore.NewWeighted(1), timeLimit / firstTryDivisor},
		secondTry: queue{semaphore.NewWeighted(1), timeLimit},
		tenants:   map[string]*semaphore.Weighted{},
	}
}

// Decode opens a tenant's file with the first of the passwords that fits. Bytes after the end of the file, such as a
// newline, are ignored. An error that is not an Error says nothing about the file.
func (d *Decoder) Decode(ctx context.Context, tenant string, file []byte, passwords ...string) (Contents, error) {
	if len(file) > MaxSize {
		return Contents{}, ErrTooLarge
	}
	var outer asn1.RawValue
	if _, err := asn1.Unmarshal(file, &outer); err != nil || outer.Tag != asn1.TagSequence {
		return Contents{}, ErrNotPKCS12
	}

	defer stall.Begin(ctx, stall.Subprocess)()
	turn := d.turnOf(tenant)
	if err := turn.Acquire(ctx, 1); err != nil {
		return Contents{}, err
	}
	defer turn.Release(1)

	contents, err := d.firstTry.decode(ctx, outer.FullBytes, passwords)
	if errors.Is(err, ErrTooSlow) {
		return d.secondTry.decode(ctx, outer.FullBytes, passwords)
	}
	return contents, err
}

func (d *Decoder) turnOf(tenant string) *semaphore.Weighted {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.tenants[tenant] == nil {
		d.tenants[tenant] = semaphore.NewWeighted(1)
	}
	return d.tenants[tenant]
}

func (q queue) decode(ctx context.Context, file []byte, passwords []string) (Contents, error) {
	if err := q.turn.Acquire(ctx, 1); err != nil {
		return Contents{}, err
	}
	defer q.turn.Release(1)

	output, err := runSubprocess(ctx, request{File: file, Passwords: passwords, TimeLimit: q.timeLimit})
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return Contents{}, ctx.Err()
	case exited && exit.ExitCode() == exitTooSlow:
		return Contents{}, ErrTooSlow
	case err != nil:
		return Contents{}, fmt.Errorf("running the subprocess that decodes PKCS#12: %w", err)
	}
	return parseResponse(output)
}

func runSubprocess(ctx context.Context, req request) (output []byte, err error) {
	input, err := json.Marshal(req)
	if err != nil {
		return nil, err
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	command := exec.CommandContext(ctx, program)
	command.Env = append(os.Environ(), subprocessVariable+"=true", "GOMAXPROCS=1")
	command.Stdin = bytes.NewReader(input)
	return command.Output()
}

func parseResponse(output []byte) (Contents, error) {
	var resp response
	if err := json.Unmarshal(output, &resp); err != nil {
		// The decoder's error is left out, because it can quote the key.
		return Contents{}, errors.New("the subprocess that decodes PKCS#12 gave no answer")
	}
	if resp.Error != "" {
		return Contents{}, resp.Error
	}
	key, err := x509.ParsePKCS8PrivateKey(resp.Key)
	if err != nil {
		return Contents{}, ErrUnsupported
	}
	certificates, err := x509.ParseCertificates(resp.Certificates)
	if err != nil {
		return Contents{}, ErrUnsupported
	}
	return Contents{Key: key, Certificates: certificates}, nil
}
