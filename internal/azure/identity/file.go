package identity

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// maxFileSize is the most that a Secret can hold, and a hundred times a certificate chain.
const maxFileSize = 1 << 20

// readOnly does not wait for a writer, should the path be a pipe.
const readOnly = os.O_RDONLY | syscall.O_NONBLOCK

var (
	errOutsideDirs = errors.New("outside the allowed folders")
	errNotAFile    = errors.New("not a regular file")
	errTooLarge    = errors.New("larger than 1 MiB")
)

// loadFile reads the file that a field of the identity names.
func (r *Resolver) loadFile(raw *rawCredential, field, path string) error {
	path = trim(path)
	if path == "" {
		return outcome.Block(infrav1.InvalidIdentityReason,
			"%s is empty; set it to a file in the manager's container", field)
	}
	raw.origin = "file " + shortName(path)
	resolved, unresolved := resolvePath(path)
	if len(r.options.CredentialDirs) == 0 {
		// A link in /proc can change its target, and the file that is read must be the one whose
		// reservation is checked.
		path = resolved
	}
	content, err := readAll(openWithin(r.options.CredentialDirs, path))
	if errors.Is(err, errOutsideDirs) {
		return outcome.Block(infrav1.CredentialNotAllowedReason,
			"%s leads outside --credential-dirs (%s); set %s to a file in there",
			raw.origin, shortName(strings.Join(r.options.CredentialDirs, ",")), field)
	}
	raw.ambient = ambientFile(resolved)
	raw.unmounted = unresolved != nil
	if err == nil {
		err = unresolved
	}
	if err != nil {
		return unreadable(raw.origin, err, "mount it in the manager's container, or correct "+field)
	}
	raw.content = content
	return nil
}

// federatedToken reads the token that proves the manager to be its service account.
func (r *Resolver) federatedToken() (string, error) {
	origin := "the service account token " + shortName(r.options.FederatedTokenFile)
	const remedy = "project one there for audience api://AzureADTokenExchange, or set AZURE_FEDERATED_TOKEN_FILE"
	content, err := readAll(os.OpenFile(r.options.FederatedTokenFile, readOnly, 0))
	if err != nil {
		return "", unreadable(origin, err, remedy)
	}
	token := decodeText(content)
	if token == "" {
		return "", outcome.Block(infrav1.InvalidCredentialReason, "%s is empty; %s", origin, remedy)
	}
	return token, nil
}

func unreadable(origin string, err error, remedy string) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return outcome.Block(infrav1.CredentialNotFoundReason, "%s does not exist; %s", origin, remedy)
	case errors.Is(err, fs.ErrPermission):
		return outcome.Block(infrav1.CredentialNotAllowedReason,
			"the manager may not read %s; make it readable for the manager's user", origin)
	}
	return outcome.Block(infrav1.InvalidCredentialReason, "%s cannot be used (%v); %s", origin, err, remedy)
}

// openWithin opens a file if it is in one of dirs after its links are followed. With no dirs it opens any file.
// The error reveals nothing about a path outside them, not even whether it exists.
func openWithin(dirs []string, path string) (*os.File, error) {
	if len(dirs) == 0 {
		return os.OpenFile(path, readOnly, 0)
	}
	for _, dir := range dirs {
		if name, inside := relativeTo(dir, path); inside {
			if file, err := openInRoot(dir, name); !errors.Is(err, errOutsideDirs) {
				return file, err
			}
		}
	}
	return nil, errOutsideDirs
}

func relativeTo(dir, path string) (name string, inside bool) {
	absoluteDir, dirErr := filepath.Abs(dir)
	absolutePath, pathErr := filepath.Abs(path)
	name, err := filepath.Rel(absoluteDir, absolutePath)
	return name, dir != "" && errors.Join(dirErr, pathErr, err) == nil && filepath.IsLocal(name)
}

func openInRoot(dir, name string) (*os.File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	file, err := root.OpenFile(name, readOnly, 0)
	// Package os does not export its error for an escape, which is the only one not from the kernel.
	if _, fromKernel := errors.AsType[syscall.Errno](err); err != nil && !fromKernel {
		return nil, errOutsideDirs
	}
	return file, err
}

// readAll takes the results of opening a file, and closes it.
func readAll(file *os.File, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errNotAFile
	}
	content, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(content) > maxFileSize {
		return nil, errTooLarge
	}
	return content, err
}
