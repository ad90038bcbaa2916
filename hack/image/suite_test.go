package main

import (
	"archive/tar"
	"bytes"
	"context"
	"debug/elf"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestImage(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Image")
}

// command runs the tool, and returns what it prints.
func command(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := run(ctx, args, &out)
	return strings.TrimSpace(out.String()), err
}

// executable writes the headers of a program, which are all that the tool reads, and returns the file's path.
func executable(machine elf.Machine, segment elf.ProgType) string {
	GinkgoHelper()
	header := elf.Header64{
		Type: uint16(elf.ET_EXEC), Machine: uint16(machine), Version: uint32(elf.EV_CURRENT),
		Phoff: uint64(binary.Size(elf.Header64{})), Phentsize: uint16(binary.Size(elf.Prog64{})), Phnum: 1,
	}
	copy(header.Ident[:], elf.ELFMAG+string([]byte{byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)}))
	var content bytes.Buffer
	Expect(binary.Write(&content, binary.LittleEndian, header)).To(Succeed())
	Expect(binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)})).To(Succeed())
	path := temporary("program")
	Expect(os.WriteFile(path, content.Bytes(), 0o600)).To(Succeed())
	return path
}

func static(machine elf.Machine) string { return executable(machine, elf.PT_LOAD) }

func temporary(name string) string { return filepath.Join(GinkgoT().TempDir(), name) }

var account = authn.Basic{Username: "someone", Password: "right"}

// startRegistry returns the host of a registry on loopback that only account may use.
func startRegistry() string {
	handler := registry.New(registry.Logger(log.New(GinkgoWriter, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if username, password, _ := r.BasicAuth(); username != account.Username || password != account.Password {
			w.Header().Set("WWW-Authenticate", `Basic realm="registry"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	DeferCleanup(server.Close)
	return server.Listener.Addr().String()
}

// logIn stores a password as `docker login` does, and hides the developer's own.
func logIn(host, password string) {
	GinkgoHelper()
	path := temporary("config.json")
	auth := base64.StdEncoding.EncodeToString([]byte(account.Username + ":" + password))
	Expect(os.WriteFile(path, fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, host, auth), 0o600)).To(Succeed())
	GinkgoT().Setenv("DOCKER_CONFIG", filepath.Dir(path))
}

func pull(image string) (v1.ImageIndex, error) {
	return remote.Index(must(name.ParseReference(image)), remote.WithAuth(&account))
}

// platforms returns an index's images by their platforms, such as linux/amd64.
func platforms(index v1.ImageIndex) map[string]v1.Image {
	GinkgoHelper()
	images := map[string]v1.Image{}
	for _, listed := range must(index.IndexManifest()).Manifests {
		images[listed.Platform.String()] = must(index.Image(listed.Digest))
	}
	return images
}

// contents returns the files that a container of the image sees, by mode and path, as in "-rwxr-xr-x manager".
func contents(image v1.Image) map[string][]byte {
	GinkgoHelper()
	flat := mutate.Extract(image)
	defer flat.Close()
	files := map[string][]byte{}
	for archive := tar.NewReader(flat); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		Expect(err).NotTo(HaveOccurred())
		files[header.FileInfo().Mode().String()+" "+filepath.Clean(header.Name)] = must(io.ReadAll(archive))
	}
}

func must[T any](value T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return value
}
