package azuresim

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net/http"
	"sync"
	"time"

	"sigs.k8s.io/yaml"
)

// AKSAudience is the application for which Entra issues the tokens that AKS clusters accept.
const AKSAudience = "6dae42f8-4368-4678-94ff-3960e28e3630"

// APIServer is what the kubeconfigs of a managed cluster lead to. Certificates and keys are in PEM.
type APIServer struct {
	// URL is the cluster's FQDN unless set, which is a name that cannot be resolved.
	URL string
	// CA is a throwaway unless set.
	CA []byte
	// The credentials of the local accounts. With none set they get a throwaway certificate and a token that starts
	// with TokenPrefix.
	ClientCertificate, ClientKey []byte
	Token                        string
}

// SetAPIServer says what the kubeconfigs of the managed clusters in a scope hold from now on, whether or not the
// clusters exist yet. The narrowest scope wins.
func (s *Simulator) SetAPIServer(scope string, server APIServer) {
	defer s.enter()()
	s.apiServers[key(scope)] = server
}

func (s *Simulator) apiServerOf(cluster *resource) APIServer {
	var server APIServer
	longest := -1
	for scope, candidate := range s.apiServers {
		if within(cluster.id, scope) && len(scope) > longest {
			server = candidate
			longest = len(scope)
		}
	}
	server.URL = cmp.Or(server.URL,
		"https://"+cmp.Or(cluster.doc.Text("properties.privateFQDN"), cluster.doc.Text("properties.fqdn"))+":443")
	certificate, privateKey := throwawayKeyPair()
	if server.CA == nil {
		server.CA = certificate
	}
	if server.ClientCertificate == nil && server.Token == "" {
		server.ClientCertificate = certificate
		server.ClientKey = privateKey
		server.Token = TokenPrefix + cluster.doc.Text("properties.resourceUID")
	}
	return server
}

var throwawayKeyPair = sync.OnceValues(func() (certificate, privateKey []byte) {
	must := func(der []byte, err error) []byte {
		if err != nil {
			panic(err)
		}
		return der
	}
	private := ed25519.NewKeyFromSeed([]byte(rand.Text() + rand.Text())[:ed25519.SeedSize])
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "ca"}, IsCA: true, BasicConstraintsValid: true,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(2, 0, 0),
	}
	certificate = must(x509.CreateCertificate(rand.Reader, template, template, private.Public(), private))
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(private))})
})

func listAdminCredential(s *Simulator, _ *call, cluster *resource) (*reply, *Error) {
	if cluster.doc.flag("properties.disableLocalAccounts") {
		return nil, aksError("BadRequest",
			"Getting static credential is not allowed because this cluster is set to disable local accounts.")
	}
	return s.kubeconfig(cluster, "clusterAdmin", nil)
}

func listUserCredential(s *Simulator, c *call, cluster *resource) (*reply, *Error) {
	if cluster.doc.At("properties.aadProfile") == nil {
		return s.kubeconfig(cluster, "clusterUser", nil)
	}
	environment := map[Cloud]string{
		Public:       "AzurePublicCloud",
		China:        "AzureChinaCloud",
		USGovernment: "AzureUSGovernmentCloud",
	}[c.cloud]
	return s.kubeconfig(cluster, "clusterUser", Resource{"exec": Resource{
		"apiVersion": "client.authentication.k8s.io/v1beta1", "command": "kubelogin", "provideClusterInfo": false,
		"args": []string{
			"get-token",
			"--environment",
			environment,
			"--server-id",
			AKSAudience,
			"--client-id",
			"80faf920-1908-4b52-b5ef-a8e7bedfc67a",
			"--tenant-id", cluster.doc.Text("properties.aadProfile.tenantID"), "--login", "devicecode",
		},
	}})
}

// kubeconfig answers for an account, which is a local one unless credentials are given.
func (s *Simulator) kubeconfig(cluster *resource, account string, credentials Resource) (*reply, *Error) {
	if cluster.power == "" {
		return nil, aksError("BadRequest",
			"Cluster %s has no credentials yet. Its provisioning state is %s.", cluster.name, cluster.state)
	}
	server := s.apiServerOf(cluster)
	user := account + "_" + cluster.group + "_" + cluster.name
	if credentials == nil {
		credentials = Resource{}
		if server.ClientCertificate != nil {
			credentials["client-certificate-data"] = server.ClientCertificate
			credentials["client-key-data"] = server.ClientKey
		}
		if server.Token != "" {
			credentials["token"] = server.Token
		}
	}
	config, err := yaml.Marshal(Resource{
		"apiVersion": "v1", "kind": "Config", "preferences": Resource{}, "current-context": cluster.name,
		"clusters": []Resource{
			{"name": cluster.name, "cluster": Resource{"server": server.URL, "certificate-authority-data": server.CA}},
		},
		"contexts": []Resource{{"name": cluster.name, "context": Resource{"cluster": cluster.name, "user": user}}},
		"users":    []Resource{{"name": user, "user": credentials}},
	})
	if err != nil {
		panic(err)
	}
	return newReply(http.StatusOK, Resource{"kubeconfigs": []Resource{{"name": account, "value": config}}}), nil
}
