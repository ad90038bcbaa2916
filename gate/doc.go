// Package gate lets a controller-runtime operator use kinds whose CRDs may be missing, broken, or served at changing
// versions. It keeps a cache for each kind that is usable, starts and stops watches and controllers to match, and says
// why the other kinds are not usable. Nothing that happens to a CRD ends the process.
//
// Make one gate for each manager with [New]. Then use it in one of three ways:
//
//   - [Gate.SourceFor] gives an ordinary controller a watch on a kind that may be missing.
//   - [Gate.NewController] builds a controller whose own kind may be missing.
//   - [Gate.Add] takes such a controller as a value, for programs that keep theirs in a table.
//
// In each case the reconciler reads and writes through [Gate.Client]. A kind that cannot be read gives an
// [UnavailableError], and is never reported as empty or "not found": to a controller that deletes things, "unknown" and
// "absent" must differ.
package gate
