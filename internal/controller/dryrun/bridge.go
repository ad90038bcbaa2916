package dryrun

// Board is a bridge.
type Board = Reports
