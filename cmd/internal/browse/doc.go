// Package browse is the terminal UI: a timeline of events, the chosen event's files, and a preview.
//
// The UI loop never touches the archive. Each read or recovery is a task, which opens the project
// for as long as it takes and hands the loop a finished value.
package browse
