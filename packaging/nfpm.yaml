# The .deb. Paths are relative to a folder that `make install` has filled.
name: keepfs
arch: ${ARCH}
version: ${VERSION}
section: utils
maintainer: The keepfs authors
license: MIT
description: |
  keep whatever programs delete or overwrite in a project
  keepfs protects projects from coding agents and other programs, by a mount or
  by checkpoints. It keeps what they destroy, and one command brings it back.
depends: [fuse3, bubblewrap]
contents:
  - { src: bin/keepfs, dst: /usr/bin/keepfs }
  - { src: keepfs, dst: /usr/bin/undelete, type: symlink, file_info: { mode: 0777 } }
  - { src: share/man/man1/*, dst: /usr/share/man/man1/ }
  - { src: share/bash-completion/completions/*, dst: /usr/share/bash-completion/completions/ }
  - { src: share/fish/vendor_completions.d/*, dst: /usr/share/fish/vendor_completions.d/ }
  - { src: share/zsh/site-functions/*, dst: /usr/share/zsh/vendor-completions/ }
  - { src: share/doc/keepfs/LICENSE, dst: /usr/share/doc/keepfs/copyright }
  - { src: share/doc/keepfs/README.md, dst: /usr/share/doc/keepfs/README.md }
  - { src: share/doc/keepfs/CHANGELOG.md, dst: /usr/share/doc/keepfs/CHANGELOG.md }
  - { src: share/doc/keepfs/docs/*, dst: /usr/share/doc/keepfs/docs/ }
