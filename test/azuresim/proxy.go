package azuresim

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// IdentityHeader is the value for IDENTITY_HEADER.
const IdentityHeader = "azuresim"

const identityPath = "/msi/token"

// proxy accepts CONNECT for Azure's hosts and hands each tunnel to a TLS server in the same process. It dials nothing.
type proxy struct {
	url, dir     string
	front, azure *http.Server
	serving      sync.WaitGroup
}

// Start listens on a loopback port, for the clients that Env sets up.
func (s *Simulator) Start() error { return s.StartOn("127.0.0.1") }

// StartOn is Start on another address, for clients that have a loopback of their own.
func (s *Simulator) StartOn(host string) error {
	defer s.enter()()
	if s.proxy != nil {
		return errors.New("azuresim: already started")
	}
	certificate, authority, err := newCertificate()
	if err != nil {
		return fmt.Errorf("azuresim: making a certificate: %w", err)
	}
	dir, err := os.MkdirTemp("", "azuresim")
	if err != nil {
		return err
	}
	p := &proxy{dir: dir}
	if err := os.WriteFile(p.certFile(), authority, 0o600); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", net.JoinHostPort(host, "0"))
	if err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	inside := &tunnels{addr: listener.Addr(), conns: make(chan net.Conn), closed: make(chan struct{})}
	p.url = "http://" + listener.Addr().String()
	p.front = newServer(func(w http.ResponseWriter, r *http.Request) { s.serveFront(w, r, inside) })
	p.azure = newServer(s.serveTunnelled)
	p.azure.TLSConfig = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	// Serve always returns an error, and here only because of Close.
	p.serving.Go(func() { _ = p.front.Serve(listener) })
	p.serving.Go(func() { _ = p.azure.ServeTLS(inside, "", ""); _ = inside.Close() })
	s.proxy = p
	return nil
}

// Close stops listening and breaks open connections. The simulator keeps its state and still works in process.
func (s *Simulator) Close() error {
	leave := s.enter()
	p := s.proxy
	s.proxy = nil
	leave()
	if p == nil {
		return nil
	}
	defer p.serving.Wait()
	return errors.Join(p.front.Close(), p.azure.Close(), os.RemoveAll(p.dir))
}

// Env is the variables, as NAME=value, that send a child process to a started simulator for all but loopback.
func (s *Simulator) Env() []string {
	const loopback = "127.0.0.1,::1,localhost"
	url := s.ProxyURL()
	return []string{
		"HTTPS_PROXY=" + url, "https_proxy=" + url, "HTTP_PROXY=" + url, "http_proxy=" + url,
		"NO_PROXY=" + loopback, "no_proxy=" + loopback,
		"SSL_CERT_FILE=" + s.CertFile(),
		"IDENTITY_ENDPOINT=" + s.IdentityEndpoint(), "IDENTITY_HEADER=" + IdentityHeader,
	}
}

// ProxyURL is where a started simulator listens.
func (s *Simulator) ProxyURL() string {
	return s.started().url
}

// CertFile is the PEM file of the authority that a started simulator's clients must trust.
func (s *Simulator) CertFile() string {
	return s.started().certFile()
}

// IdentityEndpoint is the value for IDENTITY_ENDPOINT. Before Start it is a name that only RoundTrip knows.
func (s *Simulator) IdentityEndpoint() string {
	defer s.enter()()
	if s.proxy == nil {
		return "http://identity.invalid" + identityPath
	}
	return s.proxy.url + identityPath
}

// started panics sooner than let a client run with no proxy, which would send it to the real Azure.
func (s *Simulator) started() *proxy {
	defer s.enter()()
	if s.proxy == nil {
		panic("azuresim: call Start first")
	}
	return s.proxy
}

func (p *proxy) certFile() string {
	return filepath.Join(p.dir, "ca.pem")
}

func newServer(handler http.HandlerFunc) *http.Server {
	return &http.Server{Handler: handler, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}
}

func (s *Simulator) serveFront(w http.ResponseWriter, r *http.Request, inside *tunnels) {
	if r.URL.Host == "" && r.URL.Path == identityPath {
		s.serveManagedIdentity(r).send(w)
		return
	}
	if _, ok := cloudAt(r.Host); !ok || r.Method != http.MethodConnect {
		s.noteRefusedHost(r.Host)
		http.Error(w, "azuresim serves Azure's hosts only, and only over TLS", http.StatusForbidden)
		return
	}
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil ||
		!inside.offer(conn) {
		_ = conn.Close()
	}
}

func (s *Simulator) serveTunnelled(w http.ResponseWriter, r *http.Request) {
	cloud, ok := cloudAt(r.Host)
	if !ok {
		s.noteRefusedHost(r.Host)
		http.Error(w, "azuresim serves Azure's hosts only", http.StatusMisdirectedRequest)
		return
	}
	body, err := readBody(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	s.serveCloud(cloud, r.Host, r, body).send(w)
}

// tunnels is a listener whose connections are those that CONNECT has opened.
type tunnels struct {
	addr   net.Addr
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (t *tunnels) offer(conn net.Conn) bool {
	select {
	case t.conns <- conn:
		return true
	case <-t.closed:
		return false
	}
}

func (t *tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.conns:
		return conn, nil
	case <-t.closed:
		return nil, net.ErrClosed
	}
}

func (t *tunnels) Close() error {
	t.once.Do(func() { close(t.closed) })
	return nil
}

func (t *tunnels) Addr() net.Addr { return t.addr }

// newCertificate makes a certificate for all of Azure's hosts, and the PEM of a new authority that vouches for it.
func newCertificate() (tls.Certificate, []byte, error) {
	signer, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, nil, err
	}
	from := time.Now().Add(-time.Hour)
	until := time.Now().AddDate(0, 1, 0)
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "azuresim authority"}, NotBefore: from, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "azuresim"}, NotBefore: from, NotAfter: until,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, cloud := range clouds {
		server.DNSNames = append(server.DNSNames, cloud.Authority, cloud.ResourceManager)
	}
	authorityDER, authorityErr := x509.CreateCertificate(rand.Reader, authority, authority, signer.Public(), signer)
	serverDER, serverErr := x509.CreateCertificate(rand.Reader, server, authority, signer.Public(), signer)
	return tls.Certificate{Certificate: [][]byte{serverDER}, PrivateKey: signer},
		pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authorityDER}), errors.Join(authorityErr, serverErr)
}
