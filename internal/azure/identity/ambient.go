package identity

import (
	"crypto/sha256"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
)

// ambient is a credential that the manager has because of where it runs: a workload identity, a managed identity or a
// file. Naming it would be enough to sign in with it. The zero value stands for a credential from a Secret.
type ambient struct{ clientID, file string }

func (a ambient) isZero() bool { return a == ambient{} }

func (a ambient) String() string {
	if a.file != "" {
		return "file " + a.file
	}
	return "client ID " + a.clientID
}

// secretName is the name of the Secret that holds the credential's reservation.
func (a ambient) secretName() string {
	if a.file != "" {
		sum := sha256.Sum256([]byte(a.file))
		return fmt.Sprintf("capaz-file-%x", sum[:16])
	}
	return "capaz-client-" + a.clientID
}

// guid is the only spelling of a client ID that is accepted for such a credential. Any other that Azure
// understood, such as an application's URI, would be a way around its reservation.
var guid = regexp.MustCompile(`^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$`)

const guidExample = "00000000-0000-0000-0000-000000000000"

func signsInAsManager(kind infrav1.IdentityType) bool {
	return kind == infrav1.WorkloadIdentity || kind == infrav1.UserAssignedMSI
}

// ambientClient leaves out the type and the tenant: one managed identity can be reached by both types, and
// a tenant has several names.
func ambientClient(kind infrav1.IdentityType, clientID string) ambient {
	if !signsInAsManager(kind) || !guid.MatchString(clientID) {
		return ambient{}
	}
	return ambient{clientID: strings.ToLower(clientID)}
}

// ambientFile takes a clean, absolute path. It drops the folders ..data and ..<time> in which the kubelet keeps
// the files of a volume, since the second changes with every renewal.
func ambientFile(resolved string) ambient {
	parts := strings.Split(filepath.ToSlash(resolved), "/")
	parts = slices.DeleteFunc(parts, func(part string) bool { return strings.HasPrefix(part, "..") })
	return ambient{file: path.Join("/", path.Join(parts...))}
}

// fileOf is the path that an identity signs in with, or empty.
func fileOf(spec infrav1.AzureClusterIdentitySpec) string {
	switch spec.Type {
	case infrav1.ServicePrincipalCertificate:
		return trim(spec.CertPath)
	case infrav1.UserAssignedIdentityCredential:
		return trim(spec.UserAssignedIdentityCredentialsPath)
	default:
		return ""
	}
}

// ambientOf is the credential that an identity names. Outside the manager's container, links cannot be followed.
func ambientOf(spec infrav1.AzureClusterIdentitySpec, inManagerPod bool) ambient {
	switch file := fileOf(spec); {
	case file == "":
		return ambientClient(spec.Type, trim(spec.ClientID))
	case inManagerPod:
		resolved, _ := resolvePath(file) // An identity can claim a file before that is mounted.
		return ambientFile(resolved)
	default:
		return ambientFile(path.Join("/", file))
	}
}

// resolvePath follows links. With an error, it gives the path that the file would have.
func resolvePath(file string) (string, error) {
	absolute, err := filepath.Abs(file)
	if err != nil {
		return file, err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if err == nil {
		return resolved, nil
	}
	dir, dirErr := filepath.EvalSymlinks(filepath.Dir(absolute))
	if dirErr != nil {
		return absolute, err
	}
	return filepath.Join(dir, filepath.Base(absolute)), err
}
