# `make build AGENT_ARCHES=amd64` is quicker, and leaves the other agents out.
AGENT_ARCHES ?= amd64 arm64
# Without inlining an agent is an eighth smaller to send, and its work is mostly system calls.
AGENT_FLAGS ?= -gcflags=all=-l
GO ?= go
PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --dirty 2>/dev/null || echo 0.1.0+$$(git rev-parse --short HEAD 2>/dev/null || echo source))

ldflags := -s -w -X main.version=$(VERSION:v%=%)

agents := runner/internal/transport/agents
wanted := $(AGENT_ARCHES:%=$(agents)/linux-%.gz) $(AGENT_ARCHES:%=$(agents)/linux-%-lean.gz)
stamp := $(agents)/flags$(if $(AGENT_FLAGS),-small)
# The files of this module that the agent links, by relative path, because make cannot take a space in one.
agent_packages := $(patsubst playhead/%,%,$(filter playhead/%,$(shell GOOS=linux $(GO) list -e -deps ./cmd/playhead-agent)))
agent_sources := go.mod go.sum $(filter-out %_test.go,$(wildcard $(agent_packages:=/*.*)))

.PHONY: docs install uninstall share dist bench parity differ differ-modules differ-resume differ-undo differ-templates build agents test fleet-test peers-test systems-test dap-test demo clean
.DELETE_ON_ERROR:

build: agents
	CGO_ENABLED=0 $(GO) build -tags agents -trimpath -ldflags '$(ldflags)' -o bin/playhead ./cmd/playhead

# An agent left by an earlier build may be stale, so only those asked for stay.
agents: $(wanted)
	@rm -f $(filter-out $(stamp) $(wanted) $(wanted:.gz=.sha256) $(wanted:.gz=.xz),$(wildcard $(agents)/*))

# The stamp's name changes with the flags, so that other flags make other agents.
$(stamp):
	@mkdir -p $(agents) && rm -f $(agents)/flags* && touch $@

# The lean agent has no HTTP, and is half the size to send.
$(agents)/linux-%.gz: $(agent_sources) $(stamp)
	CGO_ENABLED=0 GOOS=linux GOARCH=$(*:-lean=) $(GO) build -tags '$(findstring lean,$*)' -trimpath -buildvcs=false $(AGENT_FLAGS) -ldflags '-s -w' -o $(agents)/linux-$* ./cmd/playhead-agent
	CGO_ENABLED=0 $(GO) run -trimpath ./runner/internal/transport/pack $(agents)/linux-$*

test:
	$(GO) test ./...

# Against real OpenSSH and sudo. Needs root, and the packages that lab/fleet names.
fleet-test: agents
	CGO_ENABLED=0 $(GO) test -c -tags 'fleet agents' -o bin/fleet.test ./runner/internal/transport
	lab/fleet web1 web2 bastion -- bin/fleet.test -test.run '^TestFleet' -test.timeout 10m $(TESTFLAGS)

# An editor's sessions, with Microsoft's own client. Needs Node.js and npm.
dap-test: build
	cd lab/dap && npm install --no-package-lock --no-audit --no-fund --ignore-scripts && node --test session.test.js

# The demo's hosts are this machine, so its agents are built for no other, and with the flags of playhead itself.
# The standard library is then compiled once.
demo:
	$(MAKE) build AGENT_ARCHES=$$($(GO) env GOHOSTARCH) AGENT_FLAGS=
	bin/playhead demo

# The recorded answers of Ansible, on real SSH hosts. Needs what fleet-test needs.
parity: build
	lab/parity testdata/cases

# Random playbooks on fresh seeds: plans against their runs, and runs against ansible-core 2.20 on PATH, which takes some
# seconds a seed. SEEDS=A-B repeats a run.
differ: build
	first=$$(date +%s); lab/differ --plan --seeds $(or $(SEEDS),$$first-$$((first + 999))) && \
		lab/differ --seeds $(or $(SEEDS),$$first-$$((first + 99))) && \
		lab/differ --failures --seeds $(or $(SEEDS),$$first-$$((first + 499))) && \
		lab/differ --paths --seeds $(or $(SEEDS),$$first-$$((first + 99))) && \
		lab/differ --inventories --seeds $(or $(SEEDS),$$first-$$((first + 99)))

# Random templates against Ansible, from new seeds each time unless TEMPLATE_SEEDS names some. Needs what fleet-test needs,
# and ansible-core 2.20 on PATH, with the collections ansible.utils and community.general.
TEMPLATE_SEEDS ?= $(shell now=$$(date +%s); echo $${now}0000-$${now}4999)
differ-templates: build
	lab/differ-templates --seeds $(TEMPLATE_SEEDS)

# Random module tasks on fresh seeds, against ansible-core 2.20 on PATH. Needs what fleet-test needs. SEEDS=A-B repeats a run.
differ-modules: build
	first=$$(date +%s); lab/differ-modules --seeds $(or $(SEEDS),$$first-$$((first + 999)))

# Needs what fleet-test needs.
differ-undo: build
	first=$$(date +%s); lab/differ-undo --seeds $(or $(SEEDS),$$first-$$((first + 999)))

# Random interruptions on fresh seeds, against an uninterrupted run. SEEDS=A-B repeats a run.
differ-resume: build
	first=$$(date +%s); lab/differ-resume -j 2 --seeds $(or $(SEEDS),$$first-$$((first + 1999)))

# Against a router, a netconf device, PowerShell and ansible-runner. Needs what .ci/run installs, with Debian's Ansible on PATH.
peers-test: build
	lab/parity testdata/peers
	lab/fleet web1 web2 -- lab/runner

# Against real dnf, zypper, pacman, BusyBox, arm64 and systemd. Needs the same, on Debian 12, and ansible-core 2.20 on PATH.
systems-test: build
	lab/systems/prepare --guest
	lab/parity testdata/systems

# Every figure of docs/performance.md. Needs what fleet-test needs, and the peers that the page names.
bench: build
	lab/bench

# The generated parts of the manual. PICTURES=no leaves the pictures, which need the packages that docs/images/draw names.
docs: $(if $(filter no,$(PICTURES)),,build)
	$(GO) test ./cmd/playhead ./tui -run IsCurrent -update
	$(if $(filter no,$(PICTURES)),,docs/images/draw)

# The manual page and the shells' completions, laid out as under a prefix.
share: build
	mkdir -p $(addprefix bin/share/,man/man1 bash-completion/completions zsh/site-functions fish/vendor_completions.d)
	bin/playhead man > bin/share/man/man1/playhead.1
	bin/playhead completion bash > bin/share/bash-completion/completions/playhead
	bin/playhead completion zsh > bin/share/zsh/site-functions/_playhead
	bin/playhead completion fish > bin/share/fish/vendor_completions.d/playhead.fish

install: share
	mkdir -p '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/playhead '$(DESTDIR)$(PREFIX)/bin/playhead'
	cd bin && for file in $$(find share -type f); do \
		mkdir -p "$(DESTDIR)$(PREFIX)/$${file%/*}" && install -m 644 $$file "$(DESTDIR)$(PREFIX)/$$file" || exit; done

uninstall:
	cd '$(DESTDIR)$(PREFIX)' && rm -f bin/playhead share/man/man1/playhead.1 share/bash-completion/completions/playhead \
		share/zsh/site-functions/_playhead share/fish/vendor_completions.d/playhead.fish

dist: share
	GO='$(GO)' LDFLAGS='$(ldflags)' lab/dist $(VERSION:v%=%)

clean:
	rm -rf bin dist $(agents)
