package main

import (
	"bytes"
	"compress/gzip"
	"encoding/pem"
	"errors"
	"io"
	"maps"
	"time"

	"github.com/distribution/reference"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	programPath = "manager"
	// This is the first place where Go looks for roots on Linux.
	rootsPath = "etc/ssl/certs/ca-certificates.crt"
	// The user is numeric, so that a kubelet can check runAsNonRoot.
	user = "65532:65532"
)

// tagged is an index, which has an image for each platform, and the name that it goes by.
type tagged struct {
	name  reference.NamedTagged
	index v1.ImageIndex
}

// newIndex reads neither the clock nor the machine, so the same arguments always give the same digest.
func newIndex(programs []program, labels map[string]string, created time.Time) (v1.ImageIndex, error) {
	labels = maps.Clone(labels)
	labels[oci.AnnotationCreated] = created.Format(time.RFC3339)

	index := mutate.Annotations(empty.Index, labels).(v1.ImageIndex)
	for _, program := range programs {
		config := &v1.ConfigFile{
			OS:           "linux",
			Architecture: program.arch,
			Created:      v1.Time{Time: created},
			RootFS:       v1.RootFS{Type: "layers"},
			Config:       v1.Config{Entrypoint: []string{"/" + programPath}, User: user, Labels: labels},
		}
		image, err := newImage(config,
			file{path: rootsPath, mode: 0o644, content: roots()},
			file{path: programPath, mode: 0o755, content: program.content})
		if err != nil {
			return nil, err
		}
		index = mutate.AppendManifests(index,
			mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: config.Platform()}})
	}
	return index, nil
}

// newImage gives each file a layer, so that platforms and releases share that of the roots.
func newImage(config *v1.ConfigFile, files ...file) (v1.Image, error) {
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(image, config)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		layer, err := newLayer(file)
		if err != nil {
			return nil, err
		}
		history := v1.History{Created: config.Created, CreatedBy: "COPY /" + file.path}
		if image, err = mutate.Append(image, mutate.Addendum{Layer: layer, History: history}); err != nil {
			return nil, err
		}
	}
	return image, nil
}

func newLayer(content file) (v1.Layer, error) {
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	if err := errors.Join(writeTar(zip, content), zip.Close()); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(compressed.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
}

// roots returns Mozilla's root certificates, as of the version in go.mod. It leaves out those that Mozilla trusts only
// up to a date, because a PEM file cannot say so.
func roots() []byte {
	var all []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			all = append(all, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return all
}
