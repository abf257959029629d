version: "2"
run:
  tests: true
linters:
  default: standard
  enable: [errorlint, misspell, unconvert, nolintlint, revive]
  settings:
    # The words that Ansible's users search for come before our own.
    misspell:
      mode: restricted
      extra-words:
        - {typo: folder, correction: directory}
        - {typo: folders, correction: directories}
        - {typo: mend, correction: fix}
        - {typo: mended, correction: fixed}
        - {typo: mends, correction: fixes}
    revive:
      rules:
        - {name: defer, arguments: [[call-chain]]}
        - name: indent-error-flow
        - name: superfluous-else
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
