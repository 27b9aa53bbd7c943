PREFIX ?= $(HOME)/.local
TARGETS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

GOLANGCI_LINT := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
GOTESTSUM := gotest.tools/gotestsum@v1.13.0
NFPM := github.com/goreleaser/nfpm/v2/cmd/nfpm@v2.48.0

# scripts/setup puts Go under .tools/ if this machine's is too old.
export PATH := $(CURDIR)/.tools/go/bin:$(CURDIR)/.tools/bin:$(PATH):/usr/local/go/bin

# The version that keepfs prints comes from git, by way of -buildvcs.
GO_BUILD := CGO_ENABLED=0 go build -trimpath -buildvcs=auto

.PHONY: build share install uninstall demo test test-vm test-wine bench lint cross dist

build:
	$(GO_BUILD) -o bin/keepfs ./cmd/keepfs
	ln -sf keepfs bin/undelete

# All that is installed besides the program, under bin/share.
share: build
	@rm -rf bin/share
	@mkdir -p $(addprefix bin/share/,man/man1 doc/keepfs bash-completion/completions zsh/site-functions fish/vendor_completions.d)
	CGO_ENABLED=0 go run -trimpath ./cmd/internal/manual bin/share/man/man1
	@gzip -9n bin/share/man/man1/*.1
	@cp -R LICENSE README.md CHANGELOG.md docs bin/share/doc/keepfs
	@for name in keepfs undelete; do \
		bin/keepfs completion bash > bin/share/bash-completion/completions/$$name && \
		bin/keepfs completion fish > bin/share/fish/vendor_completions.d/$$name.fish || exit; \
	done
	@bin/keepfs completion zsh > bin/share/zsh/site-functions/_keepfs

# $(call lay_out,PROGRAM,FOLDER) installs PROGRAM and bin/share under FOLDER.
lay_out = install -D -m 755 $(1) "$(2)/bin/keepfs" && ln -sf keepfs "$(2)/bin/undelete" && \
	(cd bin && find share -type f -print0) | xargs -0 -I {} install -D -m 644 bin/{} "$(2)/{}"

install: share
	@$(call lay_out,bin/keepfs,$(DESTDIR)$(PREFIX))
	@echo "Installed keepfs and undelete in $(DESTDIR)$(PREFIX)/bin."
	@case ":$$PATH:" in *":$(PREFIX)/bin:"*) ;; *) echo 'That is not on your PATH yet: export PATH="$(PREFIX)/bin:$$PATH"' ;; esac

uninstall:
	cd "$(DESTDIR)$(PREFIX)" && rm -rf bin/keepfs bin/undelete share/doc/keepfs \
		share/man/man1/keepfs.1.gz share/man/man1/keepfs-*.1.gz share/man/man1/undelete.1.gz \
		share/bash-completion/completions/keepfs share/bash-completion/completions/undelete \
		share/fish/vendor_completions.d/keepfs.fish share/fish/vendor_completions.d/undelete.fish \
		share/zsh/site-functions/_keepfs

demo: build
	@PATH="$(CURDIR)/bin:$$PATH" scripts/demo

# TESTS is a pattern that names some of the tests. The summary names each that was skipped, and why.
test: .tools/bin/gotestsum
	gotestsum -- -race -timeout 40m -run '$(TESTS)' ./...

test-vm:
	scripts/test-vm '$(TESTS)'

test-wine:
	scripts/test-wine

bench:
	go test -run '^$$' -bench . -benchtime 1x -timeout 2h ./cmd/keepfs

lint: .tools/bin/golangci-lint
	golangci-lint run --allow-parallel-runners ./...
	go vet ./...

cross:
	GOOS=darwin GOARCH=arm64 go vet ./...
	GOOS=windows GOARCH=amd64 go vet ./...

dist: share .tools/bin/nfpm
	rm -rf dist
	@set -e; umask 022; for target in $(TARGETS); do \
		GOOS=$${target%-*} GOARCH=$${target#*-} $(GO_BUILD) -ldflags=-s -o dist/keepfs ./cmd/keepfs; \
		$(call lay_out,dist/keepfs,dist/$$target) || exit; \
		scripts/dist $$target "$$(bin/keepfs --version | cut -d ' ' -f 3)"; \
	done
	rm dist/keepfs
	cd dist && sha256sum keepfs* > SHA256SUMS

.tools/bin/golangci-lint: PACKAGE = $(GOLANGCI_LINT)
.tools/bin/gotestsum: PACKAGE = $(GOTESTSUM)
.tools/bin/nfpm: PACKAGE = $(NFPM)
.tools/bin/%: Makefile
	GOBIN="$(CURDIR)/.tools/bin" CGO_ENABLED=0 go install $(PACKAGE) && touch $@
