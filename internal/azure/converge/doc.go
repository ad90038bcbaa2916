// Package converge makes Azure match a graph of resources, or removes them.
//
// A pass reads, decides and starts what can be started; it waits for no operation, and returns when
// to look again. It writes the record before it writes to Azure, and rests every write on a read of
// the same pass, so it can be stopped after any request.
package converge
