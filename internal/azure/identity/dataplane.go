package identity

import (
	"encoding/json"
	"net/url"
	"strings"

	infrav1 "github.com/capaz-project/capaz/v2/api/v1beta1"
	"github.com/capaz-project/capaz/v2/internal/azure/arm"
	"github.com/capaz-project/capaz/v2/internal/outcome"
)

// dataplaneFile is what Azure's managed identity data plane issues for a user-assigned identity.
type dataplaneFile struct {
	ClientID string `json:"client_id"`
	TenantID string `json:"tenant_id"`
	// Certificate is the certificate and its key, in base64.
	Certificate string `json:"client_secret"`
	Authority   string `json:"authentication_endpoint"`
}

var cloudsByType = map[string]arm.Cloud{"public": arm.Public, "china": arm.China, "usgovernment": arm.USGovernment}

// parseDataplaneFile reads the file. If that names no authority, the identity's cloud type does, or else the cloud.
func parseDataplaneFile(raw rawCredential, cloud arm.Cloud) (dataplaneFile, error) {
	const remedy = "mount the identity's credentials as Azure issued them"
	var file dataplaneFile
	// The decoder's error is left out, since it quotes the content.
	if json.Unmarshal([]byte(decodeText(raw.content)), &file) != nil {
		return file, raw.invalid("is not the JSON of a managed identity's credentials; %s", remedy)
	}
	if file.ClientID == "" || file.Certificate == "" || !wellFormedID.MatchString(file.TenantID) {
		return file, raw.invalid("lacks client_id, tenant_id or client_secret; %s", remedy)
	}
	if file.Authority != "" {
		if u, err := url.Parse(file.Authority); err != nil || u.Scheme != "https" || u.Host == "" {
			return file, raw.invalid("has an authentication_endpoint that is no https address; %s", remedy)
		}
		return file, nil
	}
	if raw.cloudType != "" {
		named, known := cloudsByType[strings.ToLower(raw.cloudType)]
		if !known {
			return file, outcome.Block(infrav1.InvalidIdentityReason,
				"spec.userAssignedIdentityCredentialsCloudType is %q; set it to public, china or usgovernment",
				shortName(raw.cloudType))
		}
		cloud = named
	}
	file.Authority = cloud.Authority
	return file, nil
}
