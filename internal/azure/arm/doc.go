// Package arm talks to Azure Resource Manager: IDs, requests, long-running operations, paging,
// throttling and the classes of error.
//
// A call makes one request per page and never retries; the caller decides when to try again. It waits
// only a few seconds, for its turn under Azure's limits. Bodies stay raw JSON, so fields that capaz does
// not model survive a write.
package arm
