package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// nameAnnotation has the name that containerd, and so kind, gives to what it imports.
const nameAnnotation = "io.containerd.image.name"

// writeArchive writes a tar of an OCI image layout, which Docker can load too.
func writeArchive(output string, image tagged) error {
	files, err := layoutFiles(image)
	if err != nil {
		return err
	}
	manifest, err := dockerManifest(image)
	if err != nil {
		return err
	}
	var archive bytes.Buffer
	if err := writeTar(&archive, append(files, manifest)...); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	return os.WriteFile(output, archive.Bytes(), 0o644)
}

// layoutFiles returns the files of an OCI image layout, which the library writes only into a folder.
func layoutFiles(image tagged) ([]file, error) {
	folder, err := os.MkdirTemp("", "image-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	written, err := layout.Write(folder, empty.Index)
	if err != nil {
		return nil, err
	}
	names := map[string]string{nameAnnotation: image.name.String(), oci.AnnotationRefName: image.name.Tag()}
	if err := written.AppendIndex(image.index, layout.WithAnnotations(names)); err != nil {
		return nil, err
	}

	var files []file
	tree := os.DirFS(folder)
	err = fs.WalkDir(tree, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(tree, path)
		files = append(files, file{path: path, mode: 0o644, content: content})
		return err
	})
	return files, err
}

// dockerManifest returns what `docker load` reads unless Docker keeps its images in containerd. A name then stands
// for one platform's image, so this lists the first.
func dockerManifest(image tagged) (file, error) {
	index, err := image.index.IndexManifest()
	if err != nil {
		return file{}, err
	}
	first, err := image.index.Image(index.Manifests[0].Digest)
	if err != nil {
		return file{}, err
	}
	manifest, err := first.Manifest()
	if err != nil {
		return file{}, err
	}
	entry := tarball.Descriptor{Config: blobPath(manifest.Config), RepoTags: []string{image.name.String()}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blobPath(layer))
	}
	content, err := json.Marshal(tarball.Manifest{entry})
	return file{path: "manifest.json", mode: 0o644, content: content}, err
}

func blobPath(blob v1.Descriptor) string {
	return path.Join(oci.ImageBlobsDir, blob.Digest.Algorithm, blob.Digest.Hex)
}

// readArchive unpacks what writeArchive wrote into a folder, which must last for as long as the image is used.
func readArchive(input, folder string) (tagged, error) {
	archive, err := os.Open(input)
	if err != nil {
		return tagged{}, err
	}
	defer archive.Close()
	if err := extractTar(archive, folder); err != nil {
		return tagged{}, err
	}
	outer, err := layout.ImageIndexFromPath(folder)
	if err != nil {
		return tagged{}, err
	}
	listed, err := outer.IndexManifest()
	if err != nil {
		return tagged{}, err
	}
	if len(listed.Manifests) != 1 {
		return tagged{}, errors.New("it does not hold exactly one image")
	}
	name, err := parseName(listed.Manifests[0].Annotations[nameAnnotation])
	if err != nil {
		return tagged{}, err
	}
	index, err := outer.ImageIndex(listed.Manifests[0].Digest)
	return tagged{name: name, index: index}, err
}
