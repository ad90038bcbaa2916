// Package identity turns an AzureClusterIdentity, or a Secret in ASO's format, into a signed-in client of Azure.
//
// Resolving one takes four steps. namespaces.go checks that the user's namespace is allowed. rawcredential.go reads the
// credential from a Secret or a file. consent.go and reserve.go check that it is not another namespace's. Then
// credential.go decodes it, and cache.go keeps the resulting Login until the credential changes.
package identity
