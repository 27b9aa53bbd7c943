PREFIX ?= $(HOME)/.local

.PHONY: build install test lint

build:
	CGO_ENABLED=0 go build -trimpath -o bin/keepfs ./cmd/keepfs
	ln -sf keepfs bin/undelete

install: build
	install -D -m 755 bin/keepfs "$(DESTDIR)$(PREFIX)/bin/keepfs"
	ln -sf keepfs "$(DESTDIR)$(PREFIX)/bin/undelete"

test:
	go test -race -timeout 30m ./...

lint:
	golangci-lint run ./...
	go vet ./...
