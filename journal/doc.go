// Package journal is a project's archive on disk: kept versions, the log that describes them,
// and a bbolt index of that log. docs/format.md gives the format.
//
// The order of writes follows from five invariants:
//
//  1. The log is the truth. The index holds only what the log has synced, and can be rebuilt.
//  2. An entry is appended before its change is made, under one lock, and taken back if the change
//     fails. So after a crash only the last change is in doubt, and the disk shows which way it went.
//  3. A file in kept/ is complete before it gets its number, and never changes afterwards.
//  4. A kept file is removed only after the log says so. One that the log does not know is adopted.
//  5. An entry about a kept file or a rename reaches the disk no later than its change.
//
// What differs between systems is in internal/sys.
package journal
