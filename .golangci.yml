version: "2"
linters:
  default: standard
  enable:
    - errorlint
    - misspell
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      # Closing what was only read, and printing to a terminal, have no useful failure.
      exclude-functions:
        - golang.org/x/sys/unix.Close
        - (*os.File).Close
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    misspell:
      ignore-rules: [licence]
  exclusions:
    rules:
      # Widths of stat fields differ between amd64 and arm64.
      - linters: [unconvert]
        source: '\.(Nlink|Blksize|Bsize|Dev|Rdev|Type)\b'
formatters:
  enable:
    - gofmt
    - goimports
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
