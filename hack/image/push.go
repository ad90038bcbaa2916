package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/distribution/reference"
	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// push sends an archive's image to the registry in its name, with the credentials that `docker login` has stored.
func push(ctx context.Context, archive string) (tagged, error) {
	folder, err := os.MkdirTemp("", "image-")
	if err != nil {
		return tagged{}, err
	}
	defer os.RemoveAll(folder)
	image, err := readArchive(archive, folder)
	if err != nil {
		return tagged{}, fmt.Errorf("cannot read %s, which `make image` writes: %w", archive, err)
	}

	tag, err := name.NewTag(image.name.String())
	if err != nil {
		return tagged{}, err
	}
	credentials := remote.WithAuthFromKeychain(authn.DefaultKeychain)
	if err := remote.WriteIndex(tag, image.index, credentials, remote.WithContext(ctx)); err != nil {
		return tagged{}, fmt.Errorf("cannot push %s: %w\n%s", image.name, err, remedy(err, image.name))
	}
	return image, nil
}

func remedy(err error, image reference.Named) string {
	registry := reference.Domain(image)
	if refusal, ok := errors.AsType[*transport.Error](err); ok &&
		(refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden) {
		return "Log in as someone who may push there, as with `docker login " + registry + "`."
	}
	return "Check that IMAGE names a repository in your registry, and that " + registry + " can be reached."
}
