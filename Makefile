# `make build AGENT_ARCHES=amd64` is quicker, and leaves the other agents out.
AGENT_ARCHES ?= amd64 arm64
GO ?= go

export CGO_ENABLED = 0

agents := runner/internal/transport/agents
wanted := $(AGENT_ARCHES:%=$(agents)/linux-%.gz)
agent_sources := go.mod go.sum $(shell find cmd/playhead-agent runner/agent runner/internal/module \
	runner/internal/wire templating/pyregexp -name '*.go' ! -name '*_test.go' 2>/dev/null)

.PHONY: build agents test fleet-test demo clean
.DELETE_ON_ERROR:

build: agents
	$(GO) build -tags agents -trimpath -ldflags '-s -w' -o bin/playhead ./cmd/playhead

# An agent left by an earlier build may be stale, so only those asked for stay.
agents: $(wanted)
	@rm -f $(filter-out $(wanted) $(wanted:.gz=.sha256),$(wildcard $(agents)/*))

$(agents)/linux-%.gz: $(agent_sources)
	GOOS=linux GOARCH=$* $(GO) build -trimpath -buildvcs=false -ldflags '-s -w' -o $(agents)/linux-$* ./cmd/playhead-agent
	$(GO) run ./runner/internal/transport/pack $(agents)/linux-$*

test:
	$(GO) test ./...

# Against real OpenSSH and sudo. Needs root, and the packages that lab/fleet names.
fleet-test: agents
	$(GO) test -c -tags 'fleet agents' -o bin/fleet.test ./runner/internal/transport
	lab/fleet web1 web2 bastion -- bin/fleet.test -test.run '^TestFleet' -test.timeout 5m $(TESTFLAGS)

demo: build
	bin/playhead demo

clean:
	rm -rf bin $(agents)
